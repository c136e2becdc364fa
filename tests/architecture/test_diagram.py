"""What is made of a graph: ranks, boxes, links, layers and cuts."""

import graphlib
import random

import pytest

from analyzers.architecture import ordering
from analyzers.architecture.assessment import Architecture
from analyzers.architecture.diagram import by_component
from analyzers.architecture.model import Edge, Graph, Module, Policy
from analyzers.architecture.ranks import Ranks, moved


def pairs(text):
    return [tuple(word.rstrip("?").split(">")) for word in text.split()]


def levels(text):
    return tuple(tuple(level.split()) for level in text.split("|") if level)


def assessed(imports, ranked="", **policy):
    """`a>b` is an import, `a>b?` one for types only, and a lone `a` a module. A `|` parts the levels."""
    ids = sorted({id for pair in pairs(imports) for id in pair})
    modules = {id: Module(id, "python", id, (f"{id.replace('.', '/')}.py",)) for id in ids}
    edges = [Edge(*pairs(word)[0], "", 1, "?" in word) for word in imports.split() if ">" in word]
    return Architecture(Graph(modules, {"": tuple(edges)}), Policy("ubtui.toml", levels(ranked), **policy))


def has_cycle(links):
    sorter = graphlib.TopologicalSorter()
    for link in links:
        sorter.add(*link)
    try:
        sorter.prepare()
    except graphlib.CycleError:
        return True
    return False


def test_cuts_are_light_leave_no_cycle_and_none_can_be_spared():
    chance, weight_cut = random.Random(1), 0
    for _ in range(60):
        weights = {tuple(chance.sample("abcdefghijkl", 2)): chance.randint(1, 9) for _ in range(36)}
        cuts = ordering.cuts(weights)
        kept = weights.keys() - cuts
        assert not has_cycle(kept)
        assert all(has_cycle({*kept, cut}) for cut in cuts)
        weight_cut += sum(weights[cut] for cut in cuts)
    assert weight_cut <= 1645  # What the heuristic reaches. A better one may lower it.


def test_of_two_links_that_point_backwards_the_heavier_is_spared_first():
    weights = dict(zip(pairs("a>c b>c b>e c>b c>e d>a e>d"), [3, 1, 3, 4, 4, 5, 2], strict=True))
    assert ordering.cuts(weights) == set(pairs("b>c e>d"))


def test_modules_make_a_cycle_by_imports_that_run():
    assert assessed("a>b b>a c>d? d>c?").cycles == [("a", "b")]


def test_cycles_come_largest_first():
    assert ordering.cycles(pairs("a>b b>a x>y y>z z>x z>a")) == [("x", "y", "z"), ("a", "b")]


def test_a_link_that_a_longer_way_implies_is_not_essential():
    assert ordering.essential(pairs("a>b b>c a>c a>d")) == set(pairs("a>b b>c a>d"))


def test_imports_are_bundled_between_components():
    diagram = assessed("s.a.x>s.b s.a.y>s.b? s.a.x>s.a.y s.a.x>s.c s.c>s.b s.d").overview
    assert diagram.name == "s"
    assert {pair: (len(it.edges), it.weight) for pair, it in diagram.links.items()} == {
        ("s.a", "s.b"): (2, 1),
        ("s.a", "s.c"): (1, 1),
        ("s.c", "s.b"): (1, 1),
    }
    assert [(it.modules, it.fan_in, it.fan_out, it.instability) for it in diagram.boxes.values()] == [
        (("s.a.x", "s.a.y"), 0, 2, 1),
        (("s.b",), 2, 0, 0),
        (("s.c",), 1, 1, 0.5),
        (("s.d",), 0, 0, None),
    ]


def test_inside_a_component_its_links_to_the_rest_are_kept_apart():
    overview = assessed("a.x.one>a.y a.x.two>b c>a.y b>c", "a|b c").overview
    inside = overview.inside(overview.boxes["a"])
    assert (inside.name, list(inside.links)) == ("a", pairs("a.x>a.y"))
    assert {pair: it.violations for pair, it in inside.crossing.items()} == {("a.x", "b"): 1, ("c", "a.y"): 0}


@pytest.mark.parametrize(
    ("modules", "depth", "boxes"),
    [
        ("a.x b.y", 1, "a b"),
        ("s.t.a.x s.t.b", 1, "s.t.a s.t.b"),
        ("s s.a.x.y", 2, "s s.a.x"),
        ("a.x", 1, "a.x"),
    ],
)
def test_components_start_below_what_all_modules_share(modules, depth, boxes):
    assert list(by_component(modules.split(), depth).values()) == boxes.split()


@pytest.mark.parametrize(
    ("imports", "ranked", "layers", "cuts"),
    [
        ("a>b b>c c>a?", "", "c|b|a", ""),
        ("a>b a>b b>a", "", "b|a", "b>a"),
        ("a>b a>b b>a", "a|b", "a|b", "a>b"),
        ("a>b", "a|b", "a|b", ""),
        ("a>b b>c c>b", "a|b|c", "a|b|c", "b>c"),
        ("a>b b>c c>a a>c?", "a|b c", "a|c|b", "a>b"),
        ("a>b b>a b>c c>d d>c", "a|b|c|d", "a|b|c|d", "a>b c>d"),
        ("a>b a>b b>a c>a a>c", "a b|c", "b|a|c", "b>a a>c"),
        ("a>z z>a b>z", "z", "z|a b", "z>a"),
    ],
)
def test_layers_follow_the_levels_and_then_the_imports(imports, ranked, layers, cuts):
    diagram = assessed(imports, ranked).overview
    assert (tuple(diagram.layers), diagram.cuts) == (levels(layers), set(pairs(cuts)))


@pytest.mark.parametrize(
    ("imports", "suggested"), [("s s.a>s.b s.c", "s.b s.c|s.a"), ("s>s.a", "s.a|s"), ("s", "")]
)
def test_suggested_levels_leave_out_a_top_package_that_takes_no_part(imports, suggested):
    assert assessed(imports).overview.as_levels() == levels(suggested)


def test_what_escapes_the_levels_is_named_by_its_widest_component():
    found = assessed("s.core>s.web.a s.web.b>s.core s.idle s.old>s.core", "s.core", omitted=("s.old",))
    assert found.unranked == ["s.web.a", "s.web.b"]
    assert [(it.message, it.blocking) for it in found.problems] == [
        ("On no level, and so not checked: s.web.", False)
    ]
    assert (assessed("a>b").unranked, list(assessed("a>b").problems)) == ([], [])


@pytest.mark.parametrize(("name", "hint"), [("shop.domian", " Did you mean 'shop.domain'?"), ("x", "")])
def test_a_level_that_matches_nothing_blocks_and_suggests_a_free_name(name, hint):
    [problem] = assessed("shop.domain shop.domiano", f"{name}|shop.domiano").problems
    assert problem.message == f"The levels of ubtui.toml name {name!r}, which matches no module.{hint}"
    assert problem.blocking


def test_a_name_whose_modules_all_have_longer_ones_is_no_mistake():
    assert list(assessed("a.x>a.y", "a|a.y|a.x").problems) == []


@pytest.mark.parametrize(
    ("excused", "violations"), [("a.x>b.x", "a.x>b.y a.y>b.x"), ("a>b.x", "a.x>b.y"), ("a>b", "")]
)
def test_an_omitted_edge_excuses_just_the_imports_between_its_ends(excused, violations):
    found = assessed("a.x>b.x a.x>b.y a.y>b.x b.x>a.x a.x>a.y", "a|b", omitted_edges=pairs(excused))
    assert [edge[:2] for edge in found.violations] == pairs(violations)


@pytest.mark.parametrize(
    ("module", "name", "is_claimed"),
    [
        (Module("shop.db", "rust", "my_shop::db", ("src/db.rs",)), "my_shop::db", True),
        (Module("shop.db", "rust", "my_shop::db", ("src/db.rs",)), "src/db", True),
        (Module("shop.db", "go", "x.org/shop/db", ("pkg/db/a.go",)), "pkg/db", True),
        (Module("shop.db", "go", "x.org/shop/db", ("pkg/db/a.go",)), "pkg/db/a", False),
    ],
)
def test_a_level_may_name_a_module_as_its_language_does_or_by_path(module, name, is_claimed):
    assert (Ranks({module.id: module}, Policy("", ((name,),))).of(module.id) == 0) is is_claimed


def test_ranks_are_worked_out_again_only_when_modules_or_levels_change():
    earlier = assessed("a>b", "a|b")
    graph, policy = earlier.graph, earlier.policy
    assert Architecture(graph._replace(by_file={}), policy, earlier=earlier).ranks is earlier.ranks
    assert Architecture(graph, Policy("", levels("b|a")), earlier=earlier).violations == []
    assert Architecture(assessed("a.x>b").graph, policy, earlier=earlier).ranks.of("a.x") == 0


@pytest.mark.parametrize(
    ("before", "rank", "inwards", "outwards"),
    [
        ("a|b x|c", 1, "a|x|b|c", "a|b|x|c"),
        ("a|b|x|c|d", 2, "a|b x|c|d", "a|b|c x|d"),
        ("a|x|b", 1, "a x|b", "a|b x"),
        ("x|a", 0, "x|a", "a x"),
        ("a|x", 1, "a x", "a|x"),
        ("a|b", None, "x|a|b", "a|b|x"),
    ],
)
def test_a_move_goes_through_a_level_of_its_own(before, rank, inwards, outwards):
    assert moved(levels(before), "x", rank, outwards=False) == levels(inwards)
    assert moved(levels(before), "x", rank, outwards=True) == levels(outwards)
