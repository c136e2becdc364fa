import json

import pytest

from tests.architecture.graphs import imports, mapped


def empty(names):
    return dict.fromkeys(names.split(), "")


def test_python_imports_of_every_form(project):
    cart = """
        import os, shop.tax as tax
        from . import price, VERSION
        from .db.rows import (
            Row,  # import shop.late
        )
        from shop.db import *
        if typing.TYPE_CHECKING:
            from shop import web
        else:
            import shop.price
        def late():
            "import shop.web"
            from shop import late, cart
    """
    others = empty("src/shop/__init__.py src/shop/db/__init__.py src/shop/db/rows.py")
    others |= {f"src/shop/{name}.py": "" for name in ("tax", "price", "web", "late", "os")}
    found = imports(project, {"src/shop/cart.py": cart, **others})
    assert [line.removeprefix("src/shop/cart.py:") for line in found] == [
        *("1 shop.tax", "2 shop", "2 shop.price", "3 shop.db.rows", "6 shop.db"),
        *("8 shop.web?", "10 shop.price", "13 shop.late"),
    ]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"shop/web/a.py": "import shop.core.b", "shop/core/b.py": ""}, ["shop/web/a.py:1 shop.core.b"]),
        ({"bin/a.py": "import b, json", **empty("bin/b.py bin/json.py")}, ["bin/a.py:1 bin.b"]),
        ({"api/app/a.py": "import app", "api/app/__init__.py": ""}, ["api/app/a.py:1 api.app"]),
        ({"app/a.py": "import b", **empty("app/__init__.py app/b.py")}, []),
        ({"a.py": "from . import b", **empty("__init__.py b.py")}, ["a.py:1 my project.b"]),
        ({"a.py": "from ... import b", "b.py": ""}, []),
        ({"x/y/a.py": "from ..b import c", "x/b.py": ""}, ["x/y/a.py:1 x.b"]),
        ({"src/a.py": "import json", "src/json.py": ""}, ["src/a.py:1 json"]),
        ({"a.py": "import shop", "libs/shop/__init__.py": ""}, ["a.py:1 libs.shop"]),
        ({"a.py": b"\xef\xbb\xbf# \xc3\xa9\r\nimport b\r\n", "b.py": ""}, ["a.py:2 b"]),
        (
            {"y/app/a.py": "import app.b", **empty("x/setup.cfg y/setup.cfg x/app/b.py y/app/b.py")},
            ["y/app/a.py:1 y.app.b"],
        ),
    ],
)
def test_python_layouts(project, files, expected):
    assert imports(project, files) == expected


def test_typescript_imports_of_every_form(project):
    main = """
        import { a } from "./a.js";
        import type { B } from "./b";
        import { type C } from "./c";
        import D, { type E } from "./a";
        export * from "./ui";
        export type { F } from "./b";
        import "./user.service";
        import G = require("./c");
        const h = require('./a'), text = "require('./b')"; // import("./c")
        const lazy = () => import(/* chunk */ "./ui/index.tsx");
        type I = import("./b").I;
        import React from "react";
        export const j = myrequire("./a");
    """
    others = empty("src/a.ts src/b.ts src/c.mjs src/ui/index.tsx src/user.service.ts")
    found = imports(project, {"src/main.ts": main, **others})
    assert [line.removeprefix("src/main.ts:") for line in found] == [
        *("1 a", "2 b?", "3 c?", "4 a", "5 ui", "6 b?", "7 user_service", "8 c", "9 a", "10 ui", "11 b?")
    ]


def test_typescript_paths_and_workspace_packages(project):
    files = {
        "base.json": '{"compilerOptions": {/* a */ "paths": {"@/*": ["./web/src/*"],},}} // b',
        "web/tsconfig.json": '{"references": [{"path": "./tsconfig.app.json"}]}',
        "web/tsconfig.app.json": '{"extends": "../base"}',
        "web/package.json": '{"imports": {"#db": {"node": "./src/db.js"}}}',
        "web/src/main.ts": 'import "@/db"\nimport "@acme/ui"\nimport "@acme/ui/forms/x"\nimport "#db"',
        "ui/package.json": '{"name": "@acme/ui", "main": "dist/all.js",'
        ' "exports": {"./forms/*": "./lib/f/*.js"}}',
        "ui/jsconfig.json": '{"compilerOptions": {"baseUrl": "src"}}',
        "ui/src/all.ts": 'import "f/x"',
        **empty("web/src/db.ts ui/src/f/x.ts"),
    }
    assert imports(project, files) == [
        "ui/src/all.ts:1 ui.f.x",
        *(f"web/src/main.ts:{found}" for found in ("1 web.db", "2 ui.all", "3 ui.f.x", "4 web.db")),
    ]


def test_a_tsconfig_that_cannot_be_read_is_reported(project):
    (problem,) = mapped(project, {"tsconfig.json": "{oops", "a.ts": 'import "@/b"'}).architecture.problems
    assert (problem.file, problem.blocking) == ("tsconfig.json", True)


def test_go_packages_are_modules(project):
    files = {
        "go.mod": "module example.com/shop/v2\n",
        "main.go": 'package main\nimport (\n\t"fmt"\n\t_ "example.com/shop/v2/db"\n)\n',
        "db/a.go": "package db\n",
        "db/b_windows.go": 'package db\nimport c "example.com/shop/v2/internal/core"\n',
        "db/gen.go": '//go:build ignore\n\npackage main\nimport "example.com/shop/v2"\n',
        "internal/core/core.go": "package core\n",
    }
    assert imports(project, files) == ["db/b_windows.go:2 shop.internal.core", "main.go:4 shop.db"]


def test_rust_use_trees_and_paths(project):
    cart = """
        use crate::{db::{self, rows::Row}, Error};
        use super::tax::*;
        use my_base::ids::Id;
        /// See crate::web::serve.
        struct Cart { /* crate::web::a */ price: crate::price::Price }
        fn f() { println!("crate::web::b {}", db::pool::size()); }
        mod inner { use super::super::late::g; }
        #[cfg(test)]
        use crate::web::c;
        #[cfg(test)]
        mod checks { fn t() { crate::web::d() } }
    """
    files = {
        "app/Cargo.toml": '[package]\nname = "app"',
        "app/src/lib.rs": "mod cart;\nmod db;\npub use cart::Cart;",
        "app/src/main.rs": "fn main() { app::web::serve(); crate::helper() }",
        "app/src/cart.rs": cart,
        "base/Cargo.toml": '[package]\nname = "base"\n[lib]\nname = "my_base"',
        "base/src/ids.rs": "",
        **{f"app/src/{name}.rs": "" for name in "db/mod db/rows db/pool tax price web late".split()},
    }
    in_cart = ("1 app", "1 app.db", "1 app.db.rows", "2 app.tax", "3 base.ids", "5 app.price")
    assert imports(project, files) == [
        *(f"app/src/cart.rs:{found}" for found in (*in_cart, "6 app.db.pool", "7 app.late")),
        *("app/src/lib.rs:3 app.cart", "app/src/main.rs:1 app.web"),
    ]


def test_java_imports_and_names_that_need_none(project):
    cart = """
        package shop;
        import static db.Rows.Inner.read;
        import tax.*;
        import java.util.List;
        /** See Web. */
        class Cart extends Base {
            Rate rate = Helper.of("Web");
            List<Node> nodes = far.Away.all();
            static class Node {}
        }
    """
    classes = "shop/Web shop/List shop/Node db/Rows tax/Rate tax/Unused far/Away".split()
    files = {f"{name}.java": "package {}; class {} {{}}".format(*name.split("/")) for name in classes}
    files |= {"shop/Cart.java": cart, "shop/Base.java": "package shop; class Base {} class Helper {}"}
    assert imports(project, files) == [
        f"shop/Cart.java:{found}"
        for found in ("2 db.Rows", "6 shop.Base", "7 shop.Base", "7 tax.Rate", "8 far.Away")
    ]


def test_clojure_requires_of_every_form(project):
    core = """
        (ns shop.core
          (:require [shop.price-list :as p :refer [web]]
                    [shop [db :as db] tax]
                    [shop.spec :as-alias s]
                    #_[shop.web]
                    #?(:cljs [shop.ui]) #?@(:clj [[shop.db]]))
          (:import (shop.price_list Price)))
        (defn f [] "(require 'shop.web)" ((requiring-resolve 'shop.tax/rate)))
        (comment (require '[shop.web]))
    """
    files = {f"src/shop/{name}.cljc": "" for name in "price_list db tax spec web ui".split()}
    found = imports(project, {"src/shop/core.cljc": core, **files})
    assert [line.partition(":")[2].replace("shop.", "") for line in found] == [
        *("2 price-list", "3 db", "3 tax", "4 spec?", "6 db", "6 ui", "7 price-list", "8 tax")
    ]


def test_languages_do_not_share_a_module(project):
    assert list(mapped(project, empty("cart.py cart.ts")).architecture.graph.modules) == [
        *("cart", "cart-typescript")
    ]


def package(**manifest):
    return {"ui/package.json": json.dumps({"name": "ui", **manifest})}


def options(**compiler_options):
    return json.dumps({"compilerOptions": compiler_options})


@pytest.mark.parametrize(
    ("specifier", "settings", "target"),
    [
        ("./b?raw", {}, "web.b"),
        (".", {}, "web"),
        ("b", {}, None),
        ("b", {"tsconfig.json": "[]", "web/tsconfig.json": " "}, None),
        ("a", {"tsconfig.json": options(paths={"a": ["none", "web/b"], "*": ["lib/*"]})}, "web.b"),
        ("x/c", {"tsconfig.json": options(baseUrl="lib", paths={"*": ["no"], "x/*": ["*"]})}, "lib.c"),
        ("c!", {"tsconfig.json": options(paths={"c": ["web/b"], "c*?": ["no"], "*!": ["lib/*"]})}, "lib.c"),
        (
            "c",
            {"web/tsconfig.json": '{"extends": "ui/base"}', "ui/base.json": options(baseUrl="../lib")},
            None,
        ),
        (
            "c",
            {"web/tsconfig.json": '{"extends": "ui/base"}', "ui/base.json": options(baseUrl="../lib")}
            | package(),
            "lib.c",
        ),
        ("b", {"web/tsconfig.json": '{"extends": ".", "compilerOptions": {"baseUrl": "."}}'}, "web.b"),
        ("ui", package(), "ui"),
        ("ui/x", package(main="src/y.js"), "ui.x"),
        ("ui", package(exports={"./x": "./src/x.js", "import": "./src/y.js"}), "ui.y"),
        ("ui", package(exports={".": {"types": "./dist/types/y.d.ts"}}), "ui.y"),
        ("#c", {"package.json": '{"imports": {"#*": "./lib/*.js"}}'}, "lib.c"),
        ("#c", {}, None),
        ("ui", package() | {"ui/copy/package.json": '{"name": "ui"}', "ui/copy/index.ts": ""}, "ui"),
        (
            "c",
            {"web/tsconfig.json": '{"extends": "../lib"}', "lib/tsconfig.json": options(baseUrl=".")},
            "lib.c",
        ),
    ],
)
def test_where_a_typescript_specifier_leads(project, specifier, settings, target):
    others = empty("web/b.ts web/index.ts lib/c.ts ui/src/index.ts ui/src/x.ts ui/src/y.ts")
    found = imports(project, {"web/a.ts": f'import "{specifier}"', **others, **settings})
    assert found == [f"web/a.ts:1 {target}"] * bool(target)


@pytest.mark.parametrize(
    ("files", "modules"),
    [
        (empty("src.ts src/index.ts src/a/b/index.ts"), "a.b index src"),
        (
            {"main.go": "package main", "a/b/c.go": "package c", "_old/d.go": "package d", "e/e.go": ""},
            "a.b main",
        ),
        ({"x/go.mod": "module x.org/shop", "x/db/a.go": "package db"}, "shop.db"),
        (
            {"go.mod": "module shop", "a.go": "package a", "x/go.mod": "module y", "x/b.go": "package b"},
            "shop x",
        ),
        (
            empty("src/lib.rs src/main.rs src/bin/a/main.rs src/b/main.rs"),
            "crate crate.b.main crate.bin.a crate.main",
        ),
        ({"package-info.java": "package a;", "B.java": "class B {}"}, "B"),
        (empty("x/src/a/__init__.py x/src/a/src/b.py"), "a a.src.b"),
    ],
)
def test_module_ids(project, files, modules):
    assert list(mapped(project, files).architecture.graph.modules) == modules.split()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.py": "import b; from b import T", "b.py": ""}, ["a.py:1 b"]),
        ({"a.py": "if TYPE_CHECKING: import b\nif c:\n import b", "b.py": ""}, ["a.py:1 b?", "a.py:3 b"]),
        ({"a.py": "if TYPE_CHECKING:\n import b", "b.py": ""}, ["a.py:2 b?"]),
        ({"a.clj": "(import [b C])", "import.clj": ""}, []),
        ({"a.ts": 'import "./b"; import type T from "./b"', "b.ts": ""}, ["a.ts:1 b"]),
        (
            {"a.ts": 'import {} from "./b"\nexport { type T } from "./b"', "b.ts": ""},
            ["a.ts:1 b", "a.ts:2 b?"],
        ),
        ({"a.ts": 'import type from "./b"\nx.require("./b")', "b.ts": ""}, ["a.ts:1 b"]),
        ({"a.js": 'require("./b")\nrequire("./b")', "b.js": ""}, ["a.js:1 b", "a.js:2 b"]),
        ({"a.go": 'package a\nimport "b"', "b/b.go": "package b"}, []),
        (
            {"go.mod": "module m", "a.go": '// Licence.\npackage a\nimport "m/b"', "b/b.go": "package b"}
            | {"b/gen.go": "//go:build ignore\npackage main"},
            ["a.go:3 m.b"],
        ),
        (
            {
                "A.java": "class A { B b;\nB c; x.C d;\nx.C e; }",
                "B.java": "class B {}",
                "C.java": "package x; class C {}",
            },
            ["A.java:1 B", "A.java:2 x.C"],
        ),
        ({"A.java": 'class A { String s = "x.C"; }', "C.java": "package x; class C {}"}, []),
        ({"a.clj": "(require b)\n(import b.C)\n(use 'b)", "b.clj": ""}, ["a.clj:2 b", "a.clj:3 b"]),
        (
            {"a.clj": '(ns a (:require [b]\n ["c"] []\n [b :as-alias x :refer [y]]))', "b.clj": ""},
            ["a.clj:1 b", "a.clj:3 b"],
        ),
    ],
)
def test_what_makes_an_edge(project, files, expected):
    assert imports(project, files) == expected


@pytest.mark.parametrize(
    ("path", "source", "targets"),
    [
        ("a.rs", "fn f() { crate::b::g();\ncrate::b::g() }", "1 app.b"),
        ("a.rs", "use crate::b as x;\nfn f() { x::g();\nx::c::g() }", "1 app.b, 3 app.b.c"),
        ("a.rs", "extern crate base as x;\nfn f() { x::ids::g() }", "1 base, 2 base.ids"),
        ("a.rs", "extern crate base;\nuse ::base::ids;\nuse other::b;", "1 base, 2 base.ids"),
        ("a.rs", "mod x { mod y { use super::super::super::b; } use super::b; }", "1 app.b"),
        ("b/mod.rs", "use self::c::T;\nuse c::U;\nuse super::a;", "1 app.b.c, 2 app.b.c, 3 app.a"),
        ("b/mod.rs", "mod c { use self::T; }", "1 app.b.c"),
        ("b/c.rs", "use super::T;\nuse ::{base};", "1 app.b, 2 base"),
        ("lib.rs", "mod b { mod c { use self::T; } }", "1 app.b.c"),
        ("bin/t/main.rs", "use crate::b::T;\nuse app::b;", "1 app.bin.t.b, 2 app.b"),
        ("main.rs", "use crate::T;\nuse app::U;", "2 app"),
    ],
)
def test_where_a_rust_path_leads(project, path, source, targets):
    files = {f"{name}/Cargo.toml": f'package.name = "{name}"' for name in ("app", "base")}
    files |= empty("base/src/lib.rs base/src/ids.rs")
    files |= {f"app/src/{name}.rs": "" for name in "lib a b/mod b/c bin/t/b".split()}
    found = imports(project, files | {f"app/src/{path}": source})
    assert ", ".join(line.partition(":")[2] for line in found) == targets
