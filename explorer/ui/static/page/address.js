// The address bar always holds the settings, so that it can be shared as a link.

/** @import { Session } from "#page/session.js" */

const PAUSE = 700 // ms between changes. Safari allows only so many.

/** @param {Session} session */
export function followAddress(session) {
  const show = () => session.parts.address?.query // a lesson has none, and keeps its own address
    && history.replaceState(null, "", `?${session.parts.address.query}`)
  let isPausing = false
  session.watch("address", () => {
    if (isPausing) return
    show()
    isPausing = true
    setTimeout(() => { isPausing = false; show() }, PAUSE)
  })
  addEventListener("beforeunload", () => isPausing && show()) // so that Back finds the last change
  session.watch("leave", (part) => {
    if (session.transport.go) session.transport.go(String(part.for))
    else location.assign(String(part.for))
  })
}
