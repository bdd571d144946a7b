// What every page that Django draws has in common.
import { toggleTheme } from "../design/theme";
import "./layout.css";
import "./content.css";

document.getElementById("theme-toggle")?.addEventListener("click", toggleTheme);
document.querySelector<HTMLElement>('input[aria-invalid="true"]')?.focus();
