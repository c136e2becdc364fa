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
