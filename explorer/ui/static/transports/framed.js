// The page inside a notebook's output. `notebook.js`, outside the frame, passes its messages on.

/** @import { Command, Receiver, Transport } from "#types.js" */
import { packCommand } from "#page/packing.js"

/** @implements {Transport} */
export default class Framed {
  /** @param {Receiver} page */
  open(page) {
    let isClosed = false
    addEventListener("message", ({ source, data }) => {
      if (source != parent) return
      if (data.closed) page.disconnected(data.closed)
      else page.receive(data.frame)
      if (isClosed && !data.closed) {
        page.connected()
        page.send("resume")
      }
      isClosed = !!data.closed
    })
    parent.postMessage({ opened: true }, "*")
    page.connected()
  }

  /** @param {Command} command */
  send(command) {
    parent.postMessage({ command: packCommand(command) }, "*")
  }
}
