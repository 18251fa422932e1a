"""The reading of the source on which the promise about codes rests: a code counts where it is given, and only there."""

import pytest
from support.given_codes import Source, source_texts

PRELUDE = """
class Finding:
    code: str
    message: str

class Failure(Exception):
    def __init__(self, code, message): ...
"""
GIVING = {
    "argument": 'raise Failure("{}", "text")',
    "keyword": 'found = Finding(message="text", code="{}")',
    "key": 'def run(): return dict(a={{"code": "{}"}})',
    "item": 'def run(result): result["code"] = "{}"',
    "constant": 'CODE = "{}"\nraise Failure(CODE, "text")',
    "choice": 'def run(a): raise Failure(a.code if a else "{}", "text")',
    "table": 'CODES = {{1: ("{}", "text")}}\nfound = [Finding(code, text) for _, (code, text) in CODES.items()]',
    "generator": 'def problems(): yield "{}", "text"\nfound = [Finding(*each) for each in problems()]',
    "helper": 'def fail(why): raise Failure(why, "text")\nfail("{}")',
    "subclass": 'class Large(Failure):\n  def __init__(self): super().__init__("{}", "text")',
    "warning": 'def run(task, a): task.warn(f"{}: {{a}} is odd.")',
}
LEFTOVERS = '''
"""old_name"""
# raise Failure("old_name", "text")
GUARDS = ("old_name", "other")
SEVERITY = {"old_name": "error"}
def handle(error):
    """Fails with old_name."""
    if error.code == "old_name" or error.code in GUARDS:
        return Finding(error.code, "old_name")
'''


@pytest.mark.parametrize("way", GIVING)
def test_a_renamed_code_is_missed_although_its_word_stays_in_a_comment_a_doc_string_and_a_list(way):
    for name in ("old_name", "new_name"):
        source = Source({"errors.py": PRELUDE, "feature.py": GIVING[way].format(name) + LEFTOVERS})
        assert source.codes() == {name: {"feature.py"}}


def test_so_is_a_guard_of_the_real_source_that_stays_in_the_lists_of_guards():
    texts, giver = source_texts(), "plugins/module_utils/_node/host.py"
    texts[giver] = texts[giver].replace('"swap_enabled"', '"swap_on"')
    assert any('"swap_enabled"' in text for text in texts.values())
    assert {"swap_enabled", "swap_on"} & set(Source(texts).codes()) == {"swap_on"}
