// A notebook's widget: the page in a frame of its own, with messages to and from the kernel.
// The page itself comes as a message too, so that it is never saved with the notebook.
// anywidget loads this file alone, so it imports nothing.

/**
 * @typedef {{ view: string, page?: true, closed?: string }} KernelMessage
 * @typedef {(message: KernelMessage, buffers: DataView[]) => void} Listener
 * @typedef {object} WidgetModel
 * @property {(name: "height") => number} get
 * @property {(message: object) => void} send
 * @property {(event: string, listener: Listener) => void} on
 * @property {(event: string, listener: Listener) => void} off
 * @property {unknown} widget_manager
 */

const RESTARTED = "This view is closed, because the kernel has stopped. Run its cell again."

export default {
  /** @param {{ model: WidgetModel, el: HTMLElement }} widget */
  render({ model, el }) {
    const view = Math.random().toString(36).slice(2)
    const frame = Object.assign(document.createElement("iframe"), { title: "RBM explorer" })
    frame.style.cssText = `display: block; width: 100%; height: ${model.get("height")}px; border: 0`
    el.append(frame)

    /** @type {Listener} */
    function fromKernel(message, [bytes]) {
      if (message.view != view) return
      if (message.page) frame.srcdoc = new TextDecoder().decode(bytes)
      else frame.contentWindow?.postMessage({ ...message, frame: bytes }, "*")
    }
    /** @param {MessageEvent} event */
    function fromPage({ source, data }) {
      if (source == frame.contentWindow) model.send({ view, ...data })
    }
    // The kernel has gone. If it turns out to be there after all, it answers with a frame.
    function onLoss() {
      frame.srcdoc ||= RESTARTED // the page itself never came
      frame.contentWindow?.postMessage({ closed: RESTARTED }, "*")
      model.send({ view, opened: true })
    }
    model.on("comm_live_update", onLoss)
    model.on("msg:custom", fromKernel)
    addEventListener("message", fromPage)
    model.send({ view, wants_page: true })
    return () => {
      model.off("comm_live_update", onLoss)
      model.off("msg:custom", fromKernel)
      removeEventListener("message", fromPage)
      if (model.widget_manager) model.send({ view, left: true })
    }
  },
}
