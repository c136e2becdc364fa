from tests.architecture.graphs import LEVELS, SHOP

GATE = ("check", "--gate", "architecture")


def test_json_lists_modules_edges_and_cycles(project):
    project.write({**SHOP, "ubtui.toml": LEVELS, "shop/store/db.py": "from shop.web import routes"})
    project.edit("shop/store/__init__.py", "from", "from . import db\nfrom")
    found = project.json("arch")
    assert {module["id"]: module["file"] for module in found["modules"]}["shop.web"] == "shop/web/__init__.py"
    assert [(edge["from"], edge["file"], edge["line"]) for edge in found["edges"] if edge["violation"]] == [
        ("shop.domain.mailer", "shop/domain/mailer.py", 2),
        ("shop.store.db", "shop/store/db.py", 1),
    ]
    assert found["cycles"] == [["shop.store", "shop.store.db", "shop.web.routes"]]
    assert (len(found["cuts"]), found["version"], found["problems"]) == (1, 1, [])


def test_text_suggests_levels_that_can_be_pasted(project):
    text = project.write({**SHOP, "shop/web/pages.py": "import shop.domain.order"}).run("arch").stdout
    assert "remove 1 import:\n  shop/domain/mailer.py:2  shop.domain.mailer -> shop.web.routes" in text
    assert "2 3 1 2 0.67 shop.web" in " ".join(text.split())
    project.write({"ubtui.toml": text[text.index("[architecture]") :]})
    assert "VIOLATIONS 1\n  shop/domain/mailer.py:2" in project.run("arch").stdout


def test_drawings_quote_names_and_mark_violations(project):
    project.write(
        {'a"].ts': 'import "./b"', "b.ts": "", "ubtui.toml": "architecture.levels = [['a\"]'], ['b']]"}
    )
    mermaid, dot = (project.run("arch", "--format", name).stdout for name in ("mermaid", "dot"))
    assert 'n0["a#34;#93;"]' in mermaid
    assert 'n0 -->|"1 violation"| n1' in mermaid
    assert r'"a\"]" -> "b" [label="1 violation", color=' in dot


def test_the_gate_fails_on_a_violation_until_the_baseline_holds_it(project):
    failed = project.write({**SHOP, "ubtui.toml": LEVELS}).run("check", "--fail-fast")
    assert failed.returncode == 2
    assert "shop/domain/mailer.py:2:1: shop.domain.mailer (level 0) imports shop.web.routes" in failed.stdout
    assert project.run("baseline", *GATE[1:]).returncode == 0
    project.edit("shop/domain/mailer.py", "import os", "import os\nimport shop.store")
    (gate,) = project.json(*GATE)["gates"]
    assert ([finding["to"] for finding in gate["findings"]], gate["in_baseline"]) == (["shop.store"], 1)


def test_a_change_answers_for_its_own_imports_and_for_new_levels(project):
    project.write({**SHOP, "ubtui.toml": LEVELS}).commit()
    project.write({"shop/domain/order.py": "import shop.web"})
    (gate,) = project.json(*GATE, "--changed")["gates"]
    assert [finding["file"] for finding in gate["findings"]] == ["shop/domain/order.py"]
    project.edit("ubtui.toml", '["shop.store"], ', "")
    assert len(project.json(*GATE, "--changed")["gates"][0]["findings"]) == 2


def test_a_mistyped_or_missing_level_is_never_a_pass(project):
    assert project.write(SHOP).run(*GATE).returncode == 4
    done = project.write({"ubtui.toml": LEVELS.replace("domain", "domian")}).run(*GATE)
    assert done.returncode == 4
    assert "'shop.domian', which matches no module. Did you mean 'shop.domain'?" in done.stderr
    assert "On no level, and so not checked: shop.domain." in done.stderr
