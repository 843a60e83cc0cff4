// Plays the frames in RECORDING. It answers the page's commands in place of a worker.

const SECONDS_A_FRAME = 0.18

news.addEventListener("built", async () => {
  const { frames, always } = await unpack(Uint8Array.from(atob(RECORDING), (c) => c.charCodeAt(0)))
  const distanceTo = (step) => (frame) => Math.abs(frame.seek.value - step)
  let place = 0, timer = null

  function show(wanted) {
    place = Math.min(Math.max(wanted, 0), frames.length - 1)
    if (place == frames.length - 1) timer = clearInterval(timer)
    const play = timer ? { label: "Pause", sends: "pause" } : { label: "Play", sends: "play" }
    showFrame({ parts: { ...frames[place], ...always, play }, heard: explorer.sent })
  }
  function pauseAt(wanted) {
    timer = clearInterval(timer)
    show(wanted)
  }
  const commands = {
    pause: () => pauseAt(place),
    play() {
      timer = setInterval(() => show(place + 1), 1000 * SECONDS_A_FRAME)
      show(place == frames.length - 1 ? 0 : place)
    },
    seek(step) {
      const distances = frames.map(distanceTo(step))
      pauseAt(distances.indexOf(Math.min(...distances)))
    },
  }
  explorer.transmit = (name, value) => commands[name]?.(value)
  explorer.skip = (direction) => pauseAt(place + direction)
  show(frames.length - 1)
  setWaiting(false)
})
