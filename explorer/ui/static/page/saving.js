// Hands a file that Python has made to the visitor.

const PNG_SCALE = 3 // of an SVG's own pixels, which gives about 300 to the inch

/**
 * Python in a browser cannot paint text, so its PNG arrives as SVG, and is painted here.
 * @param {File} file
 */
export async function save(file) {
  const needsPainting = file.name.endsWith(".png") && (await file.slice(0, 4).text()) == "<svg"
  const href = URL.createObjectURL(needsPainting ? await painted(file) : file)
  Object.assign(document.createElement("a"), { href, download: file.name }).click()
  setTimeout(() => URL.revokeObjectURL(href), 60_000)
}

/**
 * @param {Blob} svg
 * @returns {Promise<Blob>} a PNG of it
 */
async function painted(svg) {
  const image = new Image()
  image.src = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }))
  await image.decode()
  const [width, height] = [PNG_SCALE * image.width, PNG_SCALE * image.height]
  const canvas = Object.assign(document.createElement("canvas"), { width, height })
  canvas.getContext("2d")?.drawImage(image, 0, 0, width, height)
  URL.revokeObjectURL(image.src)
  return new Promise((resolve, reject) => {
    canvas.toBlob((png) => (png ? resolve(png) : reject(new Error("The PNG could not be made."))))
  })
}
