import {
  Box,
  Braces,
  ChartScatter,
  Cpu,
  type LucideIcon,
  Monitor,
  Package,
  Zap,
} from "lucide-react";
import type { Template } from "./api";
import "./templates.css";

const ICONS: Record<string, LucideIcon> = {
  base: Box,
  python: Braces,
  "data-science": ChartScatter,
  "node-vite": Zap,
  c: Cpu,
  desktop: Monitor,
};

export function TemplateSummary({ template }: { template: Template }) {
  const { name, description, owner, version } = template;
  const Icon = (!owner && ICONS[name]) || Package;
  return (
    <>
      <span className="template-name">
        <Icon aria-hidden />
        <strong className="truncate">{name}</strong>
        {!version && <span className="tag">Built on use</span>}
      </span>
      <span className="muted">{description || `Version ${template.version_number}`}</span>
    </>
  );
}

/** The templates that a sandbox can start from, as a form's `template` field. */
export function Gallery({ templates }: { templates: Template[] }) {
  const builtIn = templates.filter(({ owner }) => !owner);
  const built = templates.filter(({ owner, version }) => owner && version);
  return (
    <fieldset className="gallery-field">
      <legend>Template</legend>
      <div className="gallery">
        {[...builtIn, ...built].map((template) => (
          <label key={template.id} className="template-card">
            <input
              type="radio"
              name="template"
              value={template.name}
              defaultChecked={template.name === "base"}
            />
            <TemplateSummary template={template} />
          </label>
        ))}
      </div>
    </fieldset>
  );
}
