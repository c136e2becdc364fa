import pytest

from analyzers.architecture.linker import Linker
from analyzers.errors import UsageError
from tests.architecture.graphs import LEVELS, SHOP, mapped, violations
from tests.static.reading import facts
from ubtui.workspace.config import load_settings
from ubtui.workspace.stored.policies import PROPOSALS_FILE, read_policy, read_proposals, save_proposal
from ubtui.workspace.workspace import Workspace

MAILER = ("shop.domain.mailer", "shop.web.routes")


def test_with_no_levels_the_lightest_link_is_cut_and_the_rest_make_layers(project):
    heavier = {"shop/web/pages.py": "import shop.domain.order"}
    diagram = mapped(project, SHOP | heavier).architecture.overview
    assert diagram.cycles == [("shop.domain", "shop.store", "shop.web")]
    assert diagram.cuts == {("shop.domain", "shop.web")}
    assert diagram.as_levels() == (("shop.domain",), ("shop.store",), ("shop.web",))
    assert diagram.boxes["shop.web"].instability == 2 / 3


def test_a_type_only_import_is_a_violation_but_closes_no_cycle(project):
    files = {"a.py": "if TYPE_CHECKING:\n    import b", "b.py": "import a"}
    found = mapped(project, {**files, "ubtui.toml": 'architecture.levels = [["a"], ["b"]]'}).architecture
    assert ([edge[:2] for edge in found.violations], found.cycles) == ([("a", "b")], [])


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ('[["shop.domain"], ["shop.web"]]', [MAILER]),
        ('[["shop/domain/"], ["shop/web/routes"]]', [MAILER]),
        ('[["shop.domain"], ["shop.web", "shop.domain.mailer"]]', []),
        ('[["shop.dom"], ["shop.web"]]', []),
    ],
)
def test_the_longest_name_gives_the_level(project, levels, expected):
    assert violations(project, {**SHOP, "ubtui.toml": f"architecture.levels = {levels}"}) == expected


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("architecture.layers = []", "unknown key 'architecture.layers'"),
        ('architecture.levels = ["a"]', r"levels\[0\] must be a list"),
        ('architecture.levels = [["a"], ["a"]]', "'a' twice"),
    ],
)
def test_wrong_levels_are_named(project, settings, cause):
    with pytest.raises(UsageError, match=cause):
        read_policy(load_settings(project.write({"ubtui.toml": settings}).root))


def test_a_uml_viewer_policy_gives_levels_and_proposals(project):
    policy = """
        {:prefix "shop" ; A comment.
         :levels [[domain] [store web]] %s
         :proposals [{:id :apart :name "Mail apart" :omit [store]
                      :layers [{:nses [domain]} {:nses [web {:id :mail :nses [domain.mailer]}]}]}]}
    """
    assert violations(project, {**SHOP, "shop.policy.edn": policy % ""}) == [MAILER]
    assert violations(project, {"shop.policy.edn": policy % ":omit-edges [[domain.mailer web]]"}) == []
    assert violations(project, {"shop.policy.edn": policy % ":omit [domain.mailer]"}) == []
    assert read_proposals(project.root)[0][:2] == ("Mail apart", (("domain",), ("web", "domain.mailer")))


def test_saving_a_proposal_keeps_the_others_and_never_overwrites_a_newer_file(project):
    project.write({PROPOSALS_FILE: 'version = 1\n# Mine.\n[proposals]\nold = [["a"]]\n'})
    save_proposal(project.root, 'new "one"', (("b",), ("c", "d")))
    assert [it[:2] for it in read_proposals(project.root)] == [
        *(("old", (("a",),)), ('new "one"', (("b",), ("c", "d"))))
    ]
    assert "# Mine." in (project.root / PROPOSALS_FILE).read_text()
    project.write({PROPOSALS_FILE: "version = 2"})
    with pytest.raises(UsageError, match="newer ubtui"):
        save_proposal(project.root, "x", ())
    assert (project.root / PROPOSALS_FILE).read_text() == "version = 2"


def test_after_each_save_the_graph_equals_a_cold_one(project):
    saves = [
        {"shop/domain/order.py": "import shop.new, shop.web"},
        {"shop/new.py": ""},
        {"shop/new.py": None},
        {"a.ts": 'import "@/b"', "lib/b.ts": ""},
        {"tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["lib/*"]}}}'},
        {"A.java": "class A { C c; }", "B.java": "class B {}"},
        {"B.java": "class B {} class C {}"},
        {"ubtui.toml": LEVELS},
    ]
    with Workspace(load_settings(project.write(SHOP).root)) as workspace:
        workspace.scan()
        workspace.map_imports()
        for save in saves:
            for name, text in save.items():
                (project.root / name).unlink() if text is None else project.write({name: text})
            workspace.scan(save)
            assert workspace.map_imports(save)
            warm, cold = workspace.view.architecture, mapped(project).architecture
            assert (warm.graph, warm.violations) == (cold.graph, cold.violations)
        assert not workspace.map_imports(["notes.txt"])


def test_settings_are_read_again_when_there_is_no_telling_what_changed(project):
    linker, files = Linker(project.root), {"a.ts": facts("a.ts", 'import "b"'), "b.ts": facts("b.ts", "")}
    assert not list(linker.update(files).edges)
    project.write({"tsconfig.json": '{"compilerOptions": {"baseUrl": "."}}'})
    assert not list(linker.update(files, ["notes.txt"]).edges)
    assert [edge.target for edge in linker.update(files, None).edges] == ["b"]
