import { useState } from "react";
import { SelectField } from "../../ui/Field";
import { plural } from "../../ui/plural";
import { ScrollingTable } from "../ScrollingTable";
import type { Columns, Roster, RosterSample } from "./api";

const FIELDS = {
  name: "Full name",
  first_name: "First name",
  last_name: "Last name",
  username: "Username",
  email: "Email",
  student_id: "Student ID",
};
const SYSTEMS: Record<string, string> = {
  canvas: "Canvas",
  moodle: "Moodle",
  blackboard: "Blackboard",
  brightspace: "Brightspace",
  "google-classroom": "Google Classroom",
};
const FATES = {
  new: "Gets an account",
  linked: "Joins with their account",
  existing: "Already in the class",
  removed: "Stays removed",
};

export function RosterPreview({ roster: { students, skipped, layout } }: { roster: Roster }) {
  return (
    <>
      <p role="status">
        Found {plural(students.length, "student")}
        {layout in SYSTEMS && ` in this ${SYSTEMS[layout]} export`}. Nothing has changed yet.
      </p>
      <ScrollingTable
        label="Students in the roster"
        headers={["Name", "Signs in as", "Email", "Student ID", "What happens"]}
        rows={students.map((each) => [
          each.name,
          each.account,
          each.email,
          each.student_id,
          FATES[each.status],
        ])}
      />
      {skipped.length > 0 && (
        <details className="class-details" open={skipped.length <= 3}>
          <summary>{plural(skipped.length, "row")} left out</summary>
          <ul>
            {skipped.map(({ row, reason }) => (
              <li key={`${row} ${reason}`}>
                {row > 0 && `Row ${row}: `}
                {reason}
              </li>
            ))}
          </ul>
        </details>
      )}
    </>
  );
}

interface ColumnChoiceProps {
  sample: RosterSample;
  columns: Columns;
  /** Whether the file cannot be read without a choice. */
  isNeeded: boolean;
  onChange(columns: Columns): void;
}

export function ColumnChoice({ sample, columns, isNeeded, onChange }: ColumnChoiceProps) {
  const [startsOpen] = useState(isNeeded);
  return (
    <details className="class-details" open={startsOpen}>
      <summary>Choose the columns</summary>
      <div className="form">
        <ScrollingTable
          label="The file's first rows"
          headers={sample.headers}
          rows={sample.sample.slice(0, 3)}
        />
        <div className="roster-columns">
          {Object.entries(FIELDS).map(([field, label]) => (
            <SelectField
              key={field}
              label={label}
              value={columns[field] ?? ""}
              onChange={({ target }) =>
                onChange({ ...columns, [field]: target.value ? Number(target.value) : null })
              }
            >
              <option value="">None</option>
              {[...sample.headers.entries()].map(([place, header]) => (
                <option key={place} value={place}>
                  {header}
                </option>
              ))}
            </SelectField>
          ))}
        </div>
      </div>
    </details>
  );
}
