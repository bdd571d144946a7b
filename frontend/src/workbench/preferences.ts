import { Store } from "./store";

/**
 * A choice that lasts in this browser, for every sandbox, and that its other tabs follow.
 * Make it once, beside its feature: `export const vimKeys = new Preference<boolean>("vim", false)`.
 */
export class Preference<Value extends boolean | number | string> extends Store<{ value: Value }> {
  readonly #key: string;

  constructor(name: string, initial: Value) {
    super({ value: initial });
    this.#key = `forkyard:preference:${name}`;
    this.#read(initial);
    addEventListener("storage", ({ key }) => key === this.#key && this.#read(initial));
  }

  get value(): Value {
    return this.state.value;
  }

  set(value: Value): void {
    this.update({ value });
    try {
      localStorage.setItem(this.#key, JSON.stringify(value));
    } catch {
      // With storage full or off, the choice lasts as long as the page.
    }
  }

  #read(initial: Value): void {
    try {
      const stored = JSON.parse(localStorage.getItem(this.#key) ?? "null");
      this.update({ value: typeof stored === typeof initial ? stored : initial });
    } catch {
      this.update({ value: initial });
    }
  }
}
