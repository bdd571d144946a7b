export const textIn = (form: FormData, name: string) => String(form.get(name) ?? "").trim();

/** The entries of a list that was typed one to a line. */
export const linesOf = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** Stays pending while the next page loads, so that a busy button takes no second click. */
export function goTo(path: string): Promise<unknown> {
  location.assign(path);
  return new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
}
