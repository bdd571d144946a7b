import { Contrast } from "lucide-react";
import { toggleTheme } from "../design/theme";
import { IconButton } from "./Button";

export function ThemeToggle() {
  return <IconButton icon={Contrast} label="Switch theme" onClick={toggleTheme} />;
}
