import { Field } from "../ui/Field";

export function NameField({ defaultValue }: { defaultValue?: string }) {
  return (
    <Field
      label="Template name"
      name="template"
      hint="Lower case, such as my-app. A name that you already have gets a new version."
      pattern="[a-z0-9][a-z0-9._\-]*"
      maxLength={64}
      defaultValue={defaultValue}
      data-autofocus
      required
    />
  );
}
