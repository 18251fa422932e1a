"""Runs an action in this process, through the installed ansible-core's own classes."""

from ansible.parsing.dataloader import DataLoader
from ansible.playbook.play_context import PlayContext
from ansible.playbook.task import Task
from ansible.plugins.loader import connection_loader
from ansible.template import Templar


def action_of(kind, arguments, **keywords):
    """`keywords` are the task's, such as `check_mode` or `environment`."""
    task, context, loader = Task(), PlayContext(), DataLoader()
    task.args, task.action = arguments, "test"
    for name, value in keywords.items():
        setattr(task, name, value)
    return kind(task, connection_loader.get("local", context), context, loader, Templar(loader=loader), None)


def run_action(kind, arguments, **keywords):
    return action_of(kind, arguments, **keywords).run(task_vars={})
