// A widget for ipywidgets or Panel: the page in a frame, with messages to and from Python.
// The page itself comes as a message too, so that it is never saved with the notebook.
// anywidget and Panel load this file alone, so it imports nothing.

/**
 * @typedef {{ view: string, page?: true, closed?: string, content?: ArrayBuffer }} KernelMessage
 * @typedef {(message: KernelMessage, buffers?: DataView[]) => void} Listener
 * @typedef {object} WidgetModel anywidget's, or Panel's, which alone has `send_msg`
 * @property {((name: "height") => number) & ((name: "still") => string)} get
 * @property {string} still
 * @property {(message: object) => void} send
 * @property {(message: object) => void} [send_msg]
 * @property {(event: string, listener: Listener) => void} on
 * @property {(event: string, listener: Listener) => void} off
 * @property {unknown} widget_manager
 */

const RESTARTED = "This view is closed, because the kernel has stopped. Run its cell again."

/** @param {{ model: WidgetModel, el: HTMLElement }} widget */
function render({ model, el }) {
  const view = Math.random().toString(36).slice(2), isPanel = !!model.send_msg
  const send = model.send_msg ?? ((message) => model.send(message))
  const frame = Object.assign(document.createElement("iframe"), { title: "RBM explorer" })
  const height = isPanel ? "100%" : `${model.get("height")}px`
  frame.style.cssText = `display: none; width: 100%; height: ${height}; border: 0`
  const hideStill = document.createElement("style")
  const still = `.${isPanel ? model.still : model.get("still")}`
  hideStill.textContent = `${still}, .jp-OutputArea-child:has(${still}) { display: none !important }`
  el.append(frame)

  /** @type {Listener} */
  function fromKernel({ content, ...message }, [bytes] = []) {
    if (message.view != view) return
    if (!message.page) {
      frame.contentWindow?.postMessage({ ...message, frame: content ?? bytes }, "*")
      return
    }
    // Only now is there a kernel for certain. Without one, the still picture stays.
    frame.srcdoc = new TextDecoder().decode(content ?? bytes)
    frame.style.display = "block"
    document.head.append(hideStill)
  }
  /** @param {MessageEvent} event */
  function fromPage({ source, data }) {
    if (source == frame.contentWindow) send({ view, ...data })
  }
  // The kernel has gone. If it turns out to be there after all, it answers with a frame.
  function onLoss() {
    frame.contentWindow?.postMessage({ closed: RESTARTED }, "*")
    send({ view, opened: true })
  }
  function leave() {
    removeEventListener("message", fromPage)
    hideStill.remove()
    if (isPanel || model.widget_manager) send({ view, left: true })
  }

  model.on("msg:custom", fromKernel)
  addEventListener("message", fromPage)
  send({ view, wants_page: true })
  if (isPanel) return model.on("remove", leave)
  model.on("comm_live_update", onLoss)
  return () => {
    model.off("comm_live_update", onLoss)
    model.off("msg:custom", fromKernel)
    leave()
  }
}

export default { render }
