"""An owner lifts its own cordon and no other."""

import pytest
from ansible_collections.headroom.eviction.plugins.plugin_utils._k8s.model import cordons
from ansible_collections.headroom.eviction.plugins.plugin_utils._values.errors import EvictionError

CLAIM = '{"format": 1, "cordon": {"owner": "us"}}'


def node(cordoned_by=None, claim=None):
    fields = [{"manager": cordoned_by, "fieldsV1": {"f:spec": {"f:unschedulable": {}}}}] if cordoned_by else []
    annotations = {"headroom.eviction/cordon": claim} if claim else {}
    metadata = {"name": "n", "resourceVersion": "7", "annotations": annotations, "managedFields": fields}
    return {"metadata": metadata, "spec": {"unschedulable": True} if cordoned_by else {}}


@pytest.mark.parametrize(
    ("found", "owner", "lifted"),
    [
        (node(cordons.MANAGER, CLAIM), "us", True),
        (node(cordons.MANAGER, CLAIM), "them", False),
        (node(cordons.MANAGER, CLAIM), None, True),
        (node("kubectl-cordon", CLAIM), "us", False),
        (node("kubectl-cordon"), "us", False),
        (node(None, CLAIM), "us", False),
    ],
)
def test_who_lifts_a_cordon(found, owner, lifted):
    assert ("spec" in cordons.patch(found, False, owner)) == lifted


def test_an_owner_claims_only_a_cordon_that_it_sets_itself():
    assert cordons.patch(node("kubectl-cordon"), True, "us") == {}
    assert cordons.patch(node(), True, "us") == {
        "spec": {"unschedulable": True},
        "metadata": {"annotations": {"headroom.eviction/cordon": CLAIM}, "resourceVersion": "7"},
    }


def test_a_plain_drain_takes_a_claimed_cordon_over():
    patch = cordons.patch(node(cordons.MANAGER, CLAIM), True, None)
    assert patch["metadata"] == {"annotations": {"headroom.eviction/cordon": None}}


def test_a_damaged_claim_lifts_nothing():
    with pytest.raises(EvictionError, match="is damaged"):
        cordons.patch(node(cordons.MANAGER, "{"), False, "us")
