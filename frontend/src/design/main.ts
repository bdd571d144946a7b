// Every page loads this entry first, so that the styles of its own entry take precedence.
import "./index.css";
import "./logo.svg";
