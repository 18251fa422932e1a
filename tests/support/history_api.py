"""A stand-in for the API server's lists of pods, events and Nodes, with its selectors and its paging."""

import re

_FORBIDDEN = 403, {"kind": "Status", "reason": "Forbidden", "message": "forbidden"}
_NOT_FOUND = 404, {"kind": "Status", "reason": "NotFound"}


def _field(item, path):
    for key in path.split("."):
        item = (item or {}).get(key)
    return item or ""


def _namespace(item):
    """The events of Nodes are kept in `default`."""
    about = item.get("involvedObject") or item["metadata"]
    return "default" if about.get("kind") == "Node" else about.get("namespace")


class HistoryApi:
    """The script of a scripted server. It counts the objects that it sends, and the passes over the pods' events."""

    def __init__(self, *objects):
        self.lists = {"events": [], "nodes": [], "pods": []}
        for each in objects:
            self.lists["events" if "involvedObject" in each else "nodes" if "kind" in each else "pods"].append(each)
        #: Further objects by their path, and the ends of the paths that the account may not read.
        self.objects, self.forbidden = {"/api/v1/namespaces/shop": {"metadata": {"name": "shop"}}}, ["configz"]
        self.sent = self.event_passes = 0

    def __call__(self, request):
        if request.path.endswith(tuple(self.forbidden)):
            return _FORBIDDEN
        listing = re.fullmatch(r"/api/v1(?:/namespaces/([^/]+))?/(events|nodes|pods)", request.path)
        if not listing:
            nodes = {f"/api/v1/nodes/{each['metadata']['name']}": each for each in self.lists["nodes"]}
            return {**nodes, **self.objects}.get(request.path, _NOT_FOUND)
        query, items = (
            request.query,
            [each for each in self.lists[listing[2]] if listing[1] in (None, _namespace(each))],
        )
        for path, negation, value in re.findall(r"([\w.]+)(!?)=([^,]*)", query.get("fieldSelector", "")):
            items = [each for each in items if (_field(each, path) == value) != bool(negation)]
        for key, value in re.findall(r"([^=,]+)=([^,]*)", query.get("labelSelector", "")):
            items = [each for each in items if each["metadata"].get("labels", {}).get(key) == value]
        if query.get("includeObject") == "None":
            rows = [{"cells": [each["metadata"]["name"]]} for each in items]
            return {"apiVersion": "meta.k8s.io/v1", "kind": "Table", "metadata": {}, "rows": rows}
        start = int(query.get("continue", 0))
        end = start + int(query.get("limit", len(items)))
        metadata = {"continue": str(end)} if items[end:] else {}
        if metadata and "fieldSelector" not in query:
            metadata["remainingItemCount"] = len(items) - end
        self.sent += len(items[start:end])
        self.event_passes += listing[2] == "events" and listing[1] != "default" and not metadata
        return {"metadata": metadata, "items": items[start:end]}
