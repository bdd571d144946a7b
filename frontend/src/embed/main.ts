import "./embed.css";
import { Frame } from "./frame";
import { Host } from "./host/requests";
import { Machine } from "./machine";
import { settings } from "./settings";

const machine = new Machine();
const { view, refusal } = settings;
new Host(machine, refusal || view === "none" ? null : new Frame(machine, view));
