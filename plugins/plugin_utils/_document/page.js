// Narrows the rows to those that match every word typed, and opens the row that is clicked or that a link points at.
const filter = document.getElementById("filter");
const rows = [...document.querySelectorAll("[data-find]")];

function narrow() {
  const wanted = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const row of rows) row.hidden = !wanted.every((word) => row.dataset.find.includes(word));
  for (const part of document.querySelectorAll("main > section, .card")) {
    const own = [...part.querySelectorAll("[data-find]")];
    part.hidden = own.length > 0 && own.every((row) => row.hidden);
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("matches").textContent = wanted.length ? `${shown} of ${rows.length} rows` : "";
}

function reveal() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (!target) return;
  if (target.hidden) {
    filter.value = "";
    narrow();
  }
  target.querySelector("details")?.setAttribute("open", "");
  target.scrollIntoView();
}

function toggle(event) {
  if (event.target.closest("summary, a") || String(getSelection())) return;
  event.target.closest("tr")?.querySelector(":scope > .opener > details")?.toggleAttribute("open");
}

filter.hidden = false;
filter.addEventListener("input", narrow);
addEventListener("click", toggle);
addEventListener("hashchange", reveal);
reveal();
