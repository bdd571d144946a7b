"""The code interpreter's SDK."""

import pytest
from e2b import NotFoundException, SandboxException, TimeoutException
from e2b_code_interpreter import AsyncSandbox, Sandbox

from tests.e2b.support import build_starter

CHART = """
import matplotlib.pyplot as plt, pandas
plt.bar(["a", "b"], [3, 5]); plt.title("Sales"); plt.show()
pandas.DataFrame({"day": pandas.to_datetime(["2020-01-02", None]), "n": [1, float("nan")]})
"""


@pytest.fixture(scope="module")
def interpreter(api):
    build_starter(api, "data-science")
    with Sandbox.create(timeout=3600, envs={"WHO": "sandbox"}) as made:
        yield made


def test_state_output_and_errors(interpreter):
    printed = []
    first = interpreter.run_code("x = 'é'; print(x)", on_stdout=printed.append)
    assert [message.line for message in printed] == ["é\n"]
    second = interpreter.run_code("x * 2")
    assert (second.text, second.execution_count) == ("éé", first.execution_count + 1)
    error = interpreter.run_code("1 / 0").error
    assert (error.name, error.value) == ("ZeroDivisionError", "division by zero")
    assert "1 / 0" in error.traceback

    with pytest.raises(TimeoutException):
        interpreter.run_code("import time; time.sleep(1000)", timeout=0.5)
    assert interpreter.run_code("x", timeout=60).text == "é"


def test_charts_and_tables_come_as_data(interpreter):
    figure, table = interpreter.run_code(CHART).results
    assert figure.png
    assert (figure.chart.type, figure.chart.title) == ("bar", "Sales")
    assert [(bar.label, bar.value) for bar in figure.chart.elements] == [("a", 3), ("b", 5)]
    assert table.data == {"day": ["2020-01-02T00:00:00", None], "n": [1, None]}


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "import os; print(os.getenv('WHO'), os.getenv('NEW', 'unset'))"),
        ("js", "console.log(require('process').env.WHO, process.env.NEW ?? 'unset')"),
        ("bash", "echo $WHO ${NEW-unset}"),
    ],
)
def test_variables_last_for_one_run(interpreter, language, code):
    given = interpreter.run_code(code, language=language, envs={"WHO": "it's", "NEW": '"$x"'})
    assert "".join(given.logs.stdout) == 'it\'s "$x"\n'
    assert "".join(interpreter.run_code(code, language=language).logs.stdout) == "sandbox unset\n"


async def test_contexts(interpreter):
    sandbox = await AsyncSandbox.connect(interpreter.sandbox_id)
    context = await sandbox.create_code_context(cwd="/root")
    assert (
        await sandbox.run_code("import os; y = os.getcwd(); y", context=context)
    ).text == "/root"
    assert (await sandbox.run_code("y")).error.name == "NameError"
    assert context in await sandbox.list_code_contexts()
    await sandbox.restart_code_context(context)
    assert (await sandbox.run_code("y", context=context)).error.name == "NameError"
    await sandbox.remove_code_context(context)
    with pytest.raises(NotFoundException):
        await sandbox.run_code("y", context=context)
    with pytest.raises(SandboxException, match="No kernel 'java' is installed"):
        await sandbox.run_code("1", language="java")
