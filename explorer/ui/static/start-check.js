// Says why a page cannot start. It is a plain script, since it speaks where modules cannot run.

{
  /** @param {string} why */
  const say = (why) => {
    /** @type {HTMLElement} */ (document.getElementById("banner")).textContent = why
  }
  const SERVE = "run: rbm-explorer serve --in-browser"

  const explainFailedScript = async () => {
    say("A part of this page could not be loaded. Reload it.")
    const module = document.querySelector("link[rel=modulepreload]")?.getAttribute("href") ?? ""
    const reply = await fetch(module).catch(() => undefined)
    const type = reply?.headers.get("Content-Type") ?? "nothing"
    if (reply?.ok && !type.includes("javascript")) {
      say(`This web server sends the explorer's scripts as ${type}, so the browser will not run `
        + `them. Have it send .js files as text/javascript, or ${SERVE}`)
    }
  }

  if (location.protocol == "file:") {
    say(`A browser runs this only from a web server. To try it on this machine, ${SERVE}`)
  } else if (self.origin == "null") {
    say("The explorer cannot start in this sandboxed frame. Open it in a tab of its own, or add "
      + "allow-same-origin and allow-downloads to the frame's sandbox.")
  } else if (!(HTMLScriptElement.supports && HTMLScriptElement.supports("importmap"))) {
    say("This browser is too old for the explorer. Use a recent Chrome, Edge, Firefox or Safari.")
  } else {
    say("Loading the explorer…")
    addEventListener("error", ({ target }) => {
      if (target instanceof HTMLScriptElement) explainFailedScript()
    }, true)
  }
}
