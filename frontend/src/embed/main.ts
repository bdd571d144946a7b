import { Host } from "./host/requests";
import { Machine } from "./machine";

new Host(new Machine(), null);
