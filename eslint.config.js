import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

const assets = "server/store/pages/assets";
// These page scripts predate ESLint and are not linted. Do not add to the list.
const unlintedScripts = [
  "live/api", "live/board_page", "live/downloads", "live/feed", "live/head_to_head",
  "live/invitations", "live/list_page", "live/match_page", "live/pace", "live/standings",
  "live/start", "live/status",
  "play/controls", "play/start",
  "report",
  "shared/basins", "shared/bid_functions", "shared/catalogue", "shared/data", "shared/deviation",
  "shared/dom", "shared/export", "shared/figure", "shared/format", "shared/heat_map",
  "shared/incidents", "shared/line_chart", "shared/match_section", "shared/metric_plots",
  "shared/morph", "shared/names", "shared/plot", "shared/rounding", "shared/shades",
  "shared/slope", "shared/summary", "shared/svg", "shared/theory", "shared/trajectory",
  "sweep/curves", "sweep/grid", "sweep/page", "sweep/rounds", "sweep/start",
];

export default defineConfig([
  globalIgnores(["build*/", ...unlintedScripts.map((name) => `${assets}/${name}.js`)]),
  js.configs.recommended,
  { ignores: [`${assets}/**`], languageOptions: { globals: globals.node } },
  { files: ["examples/json/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  {
    // The build concatenates page scripts, so each lists the names that it shares with the others
    // in `global` and `exported` comments.
    files: [`${assets}/**/*.js`],
    languageOptions: { sourceType: "script", globals: globals.browser },
  },
]);
