---
invalid_option:
  meaning: >-
    An option or variable is unknown, missing, of the wrong type, or does not go with another. A run also stops with it
    when `eviction_hosts` is set in the inventory, where it cannot choose hosts, and an inventory source when an
    expression fails under `strict`.
  remedy: >-
    Correct the option that the message names. Give `eviction_hosts` with `-e`, or where you import the playbook.
invalid_value:
  meaning: >-
    A value cannot be read, or has more than one meaning, such as `500m` of memory or `1,000Mi`.
  remedy: >-
    Write it as the message suggests.
invalid_quantity:
  meaning: >-
    A filter was given text that is not a Kubernetes quantity.
  remedy: >-
    Write a number with a suffix, such as `500Mi` or `250m`.
invalid_duration:
  meaning: >-
    A filter was given text that is not a duration.
  remedy: >-
    Write a number with a unit, such as `90s` or `1m30s`.
invalid_document:
  meaning: >-
    A file, manifest or policy is not valid YAML or JSON, or a kubelet drop-in repeats a key. A kubelet would exit on
    it.
  remedy: >-
    Repair the document at the place that the message gives.
document_too_large:
  meaning: >-
    A document has over 1 MiB, over 64 levels, or over 100,000 values or 2 MiB of text once its aliases are expanded.
  remedy: >-
    Check that it is the right file, and that its aliases do not multiply.
cannot_edit:
  meaning: >-
    A value cannot be changed safely: it is shared through a YAML anchor, its key is repeated, or a comment inside
    brackets would be lost.
  remedy: >-
    Write that value out once, in block style, and run the task again.
newer_format:
  meaning: >-
    A newer release of the collection wrote the record or report.
  remedy: >-
    Upgrade the collection.
unreadable_record:
  meaning: >-
    An annotation or file in which the collection keeps original values or a run's state is damaged, or comes from a
    newer release.
  remedy: >-
    Upgrade the collection if the format is newer. Otherwise repair or remove the record that the message names.
unsupported_version:
  meaning: >-
    The release of Kubernetes, koordlet or the descheduler is too old, or lacks the flag, gate or field that was asked
    for.
  remedy: >-
    Upgrade it, or leave the setting out.
timeout:
  meaning: >-
    A wait passed its deadline. After a drain or a taint, `remaining` lists what has not gone yet, and the cordon or
    taint is still in place.
  remedy: >-
    Deal with what the message was waiting for, or raise `timeout`, and run again.
partial_failure:
  meaning: >-
    Some nodes or clusters were written and others were not. The result lists both.
  remedy: >-
    Deal with the cause that is given for each failed one. A rerun finishes the rest.
max_evictions:
  meaning: >-
    This guard refuses a change that would remove more running pods, or more of Karmada's bindings, than the option
    `max_evictions` allows.
  remedy: >-
    Choose fewer nodes, raise the limit, or name the code in `allow`.
helm_managed:
  meaning: >-
    Helm manages the object that was changed, and its next upgrade may undo the change. This is a warning.
  remedy: >-
    Put the setting into the chart's values where it has one, or run the task again after `helm upgrade`.
ansible_error:
  meaning: >-
    Ansible itself could not take a step, such as templating a variable. Its message is included.
  remedy: >-
    Correct what that message names.
internal_error:
  meaning: >-
    An exception arose that nothing was prepared for. Either an answer did not have the shape that Kubernetes gives it,
    or the collection has a fault.
  remedy: >-
    Run with `-vvv` to see where it arose, and report it.
