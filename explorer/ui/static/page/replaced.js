// The line that says that work was replaced. It stays where the visitor is looking until it is seen.

/** @import { Session } from "#page/session.js" */
import { defineElement } from "#page/elements.js"

const READING_TIME = 2500 // ms

/** @param {Session} session */
export function defineReplacedLine(session) {
  const floating = /** @type {HTMLElement} */ (document.getElementById("replaced"))
  const [words, close] = floating.children
  defineElement("replaced-line", (line, removed) => {
    let html = "", isInView = true, isClosed = false, timer = 0
    function show() {
      floating.hidden = !html || isInView || isClosed
      clearTimeout(timer)
      const canRead = html && session.isConnected && !document.hidden
      if (canRead) timer = setTimeout(() => session.send("replaced.seen"), READING_TIME)
    }
    // On a phone the toolbar stays at the top, and may lie over the line.
    const view = new IntersectionObserver((entries) => {
      isInView = (entries.at(-1)?.intersectionRatio ?? 0) > 0.9
      show()
    }, { threshold: 0.9, rootMargin: "-24px 0px -24px 0px" })
    view.observe(line)
    session.watch("replaced", (part) => {
      words.innerHTML = html = part.html ?? ""
      isClosed = false
      show()
    }, removed)
    const options = { signal: removed }
    close.addEventListener("click", () => { isClosed = true; show() }, options)
    session.addEventListener("connection", show, options)
    document.addEventListener("visibilitychange", show, options)
    removed.onabort = () => {
      view.disconnect()
      html = ""
      show()
    }
  })
}
