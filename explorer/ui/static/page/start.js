// Brings `page.html` to life. Each host calls `start` with a transport of its own.

/** @import { Transport } from "#types.js" */
import { focused, keepFocus, nameControls } from "#page/access.js"
import { followAddress } from "#page/address.js"
import { SCALES } from "#page/controls.js"
import { defineElements } from "#page/elements.js"
import { defineEnlarging } from "#page/enlarge.js"
import { followGestures } from "#page/gestures.js"
import { followGlossaryLinks } from "#page/glossary.js"
import { defineLesson } from "#page/lesson.js"
import { build, reveal } from "#page/models.js"
import { defineReplacedLine } from "#page/replaced.js"
import { defineRoleMenus } from "#page/roles.js"
import { save } from "#page/saving.js"
import { Session } from "#page/session.js"
import { defineDropZone } from "#page/upload.js"

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id))

/** @param {Transport} transport */
export async function start(transport) {
  const session = new Session(transport)
  // The one global. Bokeh's callbacks, which Python writes, can import nothing.
  const explorer = Object.assign(session, { isBuilt: false, scales: SCALES, copy, reveal, showLayout })
  Object.assign(window, { explorer })

  // Without a connection the controls wait, so that nothing that is typed is lost.
  function showConnection() {
    element("banner").textContent = session.banner
    element("page").inert = !(session.isConnected && explorer.isBuilt)
  }
  let shown = new AbortController()
  /** @param {unknown} layout takes the place of any before it */
  async function showLayout(layout) {
    shown.abort()
    shown = new AbortController()
    Object.assign(explorer, { isBuilt: false, changed() {}, clicked() {} }) // Bokeh may call them
    Object.assign(explorer, await build(session, layout, shown.signal), { isBuilt: true })
    showConnection()
  }
  session.addEventListener("connection", showConnection)
  session.addEventListener("file", (event) => save(/** @type {CustomEvent} */ (event).detail))
  defineElements(session)
  defineDropZone(session)
  defineRoleMenus(session)
  defineEnlarging(session)
  defineLesson(session)
  defineReplacedLine(session)
  keepFocus(session)
  nameControls(session)
  followGestures(session)
  followGlossaryLinks()
  if (transport.ownsAddress) followAddress(session)
  transport.open(explorer) // so that training begins while Bokeh loads

  if (document.readyState == "loading") {
    await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve))
  }
  await showLayout(JSON.parse(element("layout").textContent))
  session.addEventListener("frame", () => askWhenPainted(session))
  askWhenPainted(session)
}

/**
 * This is all the back-pressure there is. A hidden tab paints nothing, so it asks for nothing.
 * @param {Session} session
 */
function askWhenPainted(session) {
  requestAnimationFrame(() => setTimeout(() => {
    session.transport.send(["next", null, 0])
    dispatchEvent(new CustomEvent("painted", { detail: session.parts.facts }))
  }))
}

/**
 * navigator.clipboard is missing on plain http, which is what a classroom has.
 * @param {string} value
 */
function copy(value) {
  const area = Object.assign(document.createElement("textarea"), { value }), button = focused()
  document.body.append(area)
  area.select()
  document.execCommand("copy")
  area.remove()
  button?.focus({ preventScroll: true })
}
