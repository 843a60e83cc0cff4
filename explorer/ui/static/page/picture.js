// A PNG from the plots' own canvases, for a host that has no Matplotlib.

/** @import { Part, Shell } from "#types.js" */

/**
 * Several plots go side by side.
 * @param {Shell} page
 * @param {Part} part its `plots` are names, each with ":view" if that plot has several
 */
export async function savePicture(page, { plots = [], file }) {
  /** @type {HTMLCanvasElement[]} */
  const canvases = []
  for (const [name, view] of plots.map((each) => each.split(":"))) {
    if (view) await page.untilHeard(page.send("view", view))
    const shown = Bokeh.index.find_one(page.document?.get_model_by_name(name))
    await shown?.ready
    if (!shown?.el.offsetWidth) return void page.send("export.unseen")
    canvases.push(shown.export("png").canvas)
  }
  const width = canvases.reduce((sum, each) => sum + each.width, 0)
  const height = Math.max(...canvases.map((each) => each.height))
  const whole = Object.assign(document.createElement("canvas"), { width, height })
  const pen = /** @type {CanvasRenderingContext2D} */ (whole.getContext("2d"))
  pen.fillStyle = "white"
  pen.fillRect(0, 0, width, height)
  for (const each of canvases) {
    pen.drawImage(each, 0, 0)
    pen.translate(each.width, 0)
  }
  whole.toBlob((picture) => {
    const detail = new File([picture ?? ""], String(file))
    page.dispatchEvent(new CustomEvent("file", { detail }))
  })
}
