# Publishes the static site. In the repository's settings, set the source of Pages to GitHub Actions.
name: Site

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install .
      - run: npm install --ignore-scripts --no-audit --no-fund
      - run: make .wheels/.fetched -o .venv/has-app BIN="$(dirname "$(command -v python)")"
      - run: rbm-explorer site build/site --runtime node_modules/pyodide --runtime .wheels
      - uses: actions/upload-pages-artifact@v5
        with:
          path: build/site

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
