import { useState } from "react";
import type { Schemas } from "../../api/client";
import { FormDialog } from "../../ui/Dialog";
import { Field, SelectField, TextAreaField } from "../../ui/Field";
import { Checkbox, NameField } from "../fields";
import { textIn } from "../forms";
import { ScrollingTable } from "../ScrollingTable";
import type { Check } from "./api";

type OutputCheck = Schemas["OutputCheck"];
type JUnitCheck = Schemas["JUnitCheck"];

const POINTS = { type: "number", required: true, min: 0, max: 100_000, step: "any" };
const USUAL = {
  output: { command: "python main.py", timeout_s: 10 },
  junit: { command: "python -m pytest --tb=short --junitxml=report.xml", timeout_s: 60 },
};

interface CheckDialogProps {
  initial?: Partial<Check>;
  isNew: boolean;
  onSave(check: Check): Promise<void>;
  onClose(): void;
}

export function CheckDialog({ initial = {}, isNew, onSave, onClose }: CheckDialogProps) {
  const [kind, setKind] = useState(initial.kind ?? "output");
  const start = kind === (initial.kind ?? "output") ? initial : {};
  const { tests = [], report = "report.xml" } = start as Partial<JUnitCheck>;

  function submit(form: FormData) {
    const common = {
      name: textIn(form, "name"),
      command: textIn(form, "command"),
      hidden: form.has("hidden"),
      timeout_s: Number(form.get("timeout_s")),
    };
    if (kind === "output")
      return onSave({
        ...common,
        kind,
        stdin: String(form.get("stdin")),
        expected: String(form.get("expected")),
        compare: textIn(form, "compare") as OutputCheck["compare"],
        points: Number(form.get("points")),
      });
    const edited = tests.map(({ name }, place) => ({
      name,
      label: textIn(form, `label-${place}`) || null,
      points: Number(form.get(`points-${place}`)),
      hidden: form.has(`hidden-${place}`),
    }));
    return onSave({ ...common, kind, report: textIn(form, "report"), tests: edited });
  }

  return (
    <FormDialog
      title={isNew ? "Add a check" : "Edit the check"}
      className="wide-dialog"
      action={isNew ? "Add" : "Save"}
      onSubmit={submit}
      onClose={onClose}
    >
      <div className="field-row">
        <NameField
          label="Name"
          maxLength={300}
          placeholder="Doubles a number"
          defaultValue={initial.name}
        />
        <SelectField
          label="Kind"
          value={kind}
          onChange={(event) => setKind(event.target.value as Check["kind"])}
        >
          <option value="output">Input and output</option>
          <option value="junit">Unit tests (JUnit XML)</option>
        </SelectField>
      </div>
      <div key={kind} className="form">
        <Field
          label="Command"
          name="command"
          className="code-input"
          required
          defaultValue={start.command ?? USUAL[kind].command}
          hint={`It runs in the project's folder, with no network.${kind === "junit" ? " Install its test runner in your sandbox." : ""}`}
        />
        {kind === "output" ? (
          <Exchange {...(start as Partial<OutputCheck>)} />
        ) : (
          <Tests tests={tests} />
        )}
        <div className="field-row">
          {kind === "output" ? (
            <Scoring {...(start as Partial<OutputCheck>)} />
          ) : (
            <Field
              label="Report file"
              name="report"
              className="code-input"
              required
              defaultValue={report}
            />
          )}
          <Field
            label="Seconds allowed"
            name="timeout_s"
            type="number"
            required
            min={1}
            max={3600}
            defaultValue={start.timeout_s ?? USUAL[kind].timeout_s}
          />
        </div>
      </div>
      <Checkbox
        label="Hidden"
        name="hidden"
        hint="Students cannot run it, and get only its name and score."
        defaultChecked={initial.hidden}
      />
    </FormDialog>
  );
}

function Exchange({ stdin, expected }: Partial<OutputCheck>) {
  return (
    <div className="field-row">
      <TextAreaField
        label="Input"
        name="stdin"
        className="code-input"
        rows={4}
        defaultValue={stdin}
      />
      <TextAreaField
        label="Expected output"
        name="expected"
        className="code-input"
        rows={4}
        defaultValue={expected}
      />
    </div>
  );
}

function Scoring({ compare, points = 1 }: Partial<OutputCheck>) {
  return (
    <>
      <SelectField label="The output must" name="compare" defaultValue={compare}>
        <option value="lines">Match, but for trailing spaces</option>
        <option value="exact">Match exactly</option>
        <option value="contains">Contain it</option>
      </SelectField>
      <Field label="Points" name="points" {...POINTS} defaultValue={points} />
    </>
  );
}

function Tests({ tests }: { tests: Schemas["JUnitTest"][] }) {
  if (tests.length === 0)
    return (
      <p className="banner">
        Each test that the command reports is worth a point, and those in hidden files are hidden.
        To change that, add the check, press “Find tests” and edit it.
      </p>
    );
  const rows = tests.map(({ name, label, points, hidden }, place) => [
    name,
    <input
      key="label"
      className="input"
      name={`label-${place}`}
      aria-label={`Show ${name} as`}
      maxLength={300}
      defaultValue={label ?? ""}
    />,
    <input
      key="points"
      className="input setup-points"
      name={`points-${place}`}
      aria-label={`Points for ${name}`}
      {...POINTS}
      defaultValue={points}
    />,
    <input
      key="hidden"
      type="checkbox"
      name={`hidden-${place}`}
      aria-label={`Hide ${name}`}
      defaultChecked={hidden}
    />,
  ]);
  return (
    <div className="field">
      <ScrollingTable
        label="Tests"
        headers={["Test", "Shown as", "Points", "Hidden"]}
        rows={rows}
      />
      <p className="field-hint">
        Only these count. After you add or rename tests, press “Find tests” again.
      </p>
    </div>
  );
}
