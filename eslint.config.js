import js from "@eslint/js"
import globals from "globals"

export default [
  { ignores: [".*/", "build/", "dist/", "results/"] },
  js.configs.recommended,
  {
    rules: {
      "no-shadow": "error",
      "no-unused-vars": ["error", { ignoreRestSiblings: true }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["explorer/**"],
    ignores: ["**/precompile.js"],
    languageOptions: { globals: { ...globals.browser, Bokeh: "readonly" } },
    rules: {
      "no-restricted-imports": ["error", {
        patterns: [{ regex: "^[^#]", message: "A page in one file can only import #folder/name.js." }],
      }],
    },
  },
  { files: ["tests/**", "**/precompile.js"], languageOptions: { globals: globals.node } },
]
