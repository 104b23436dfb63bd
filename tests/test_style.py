"""Puzzles that no linter knows: a sum or product with a truth value, and a condition inside a condition."""

import ast
from pathlib import Path

import pytest

import dsh_tui


def is_truth_value(node):
    match node:
        case ast.Compare() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.Call(func=ast.Name(id="bool" | "isinstance" | "any" | "all")):
            return True
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name.lstrip("_").startswith(("is_", "has_", "can_"))
    return False


def is_puzzle(node):
    match node:
        case ast.BinOp(op=ast.Mult() | ast.Add() | ast.Sub()):
            return is_truth_value(node.left) or is_truth_value(node.right)
        case ast.IfExp():
            return any(isinstance(part, ast.IfExp) for part in (node.test, node.body, node.orelse))
        case ast.Assign(targets=[ast.Tuple(elts=names)], value=ast.Tuple(elts=values)):
            is_swap = sorted(map(ast.unparse, names)) == sorted(map(ast.unparse, values))
            return not is_swap and not any(isinstance(one, ast.Starred) for one in (*names, *values))
    return False


def puzzles_in(source):
    return [node.lineno for node in ast.walk(ast.parse(source)) if is_puzzle(node)]


@pytest.mark.parametrize("source", ["'s' * (n > 1)", "a if b else c if d else e", "a, b = 1, ''"])
def test_a_puzzle_is_found(source):
    assert puzzles_in(source) == [1]


def test_the_source_has_none():
    files = Path(dsh_tui.__file__).parent.rglob("*.py")
    assert [f"{path}:{line}" for path in files for line in puzzles_in(path.read_text())] == []
