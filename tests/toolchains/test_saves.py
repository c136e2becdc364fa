"""After a save, the function's verdicts come first and its coverage follows."""

from tests.support import require
from ubtui.workspace.request import Request
from ubtui.workspace.settings import Settings
from ubtui.workspace.workspace import Workspace

AS_IN_THE_APP = Request(coverage=True, mutants=True, judge=True)
TEST = 'package shop\nimport "testing"\nfunc TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }\n'


def test_verdicts_do_not_wait_for_the_coverage_run(project):
    require("go")
    source = "package shop\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n"
    project.write({"go.mod": "module shop\n\ngo 1.12\n", "add.go": source, "add_test.go": TEST})
    with Workspace(Settings(project.root, operators="classic")) as workspace:
        workspace.board.keeps_stale = True
        workspace.measure(AS_IN_THE_APP)
        (campaign,) = workspace.testing._campaigns.values()
        measure_coverage, shown_by_then = campaign.suite.measure_coverage, []

        def noting_the_screen(bench):
            results = workspace.view.files["add.go"].mutants
            shown_by_then.extend(result.verdict.status for result in results if not result.stale)
            return measure_coverage(bench)

        campaign.suite.measure_coverage = noting_the_screen
        project.edit("add.go", "a + b", "a + b*b/3")
        workspace.scan(["add.go"])
        workspace.testing.notice(["add.go"])
        file = workspace.measure(AS_IN_THE_APP).files["add.go"]
    assert shown_by_then == [result.verdict.status for result in file.mutants]
    assert set(shown_by_then) == {"killed"}
    assert (file.risks[0].coverage, file.risks[0].stale) == (100.0, False)
