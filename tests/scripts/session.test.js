import assert from "node:assert/strict"
import { test } from "node:test"
import { nextEvent, pack, recordedSession } from "./stand-ins.js"

test("a watcher gets the present value and each new one, until it stops", () => {
  const [session] = recordedSession(), seen = [], watching = new AbortController()
  session.show({ parts: { mu: { value: 1 } }, heard: 0 })
  session.watch("mu", (part) => seen.push(part.value), watching.signal)
  session.show({ parts: { phi: { value: 2 } }, heard: 0 })
  session.show({ parts: { mu: { value: 3 } }, heard: 0 })
  watching.abort()
  session.show({ parts: { mu: { value: 4 } }, heard: 0 })
  assert.deepEqual(seen, [1, 3])
})

test("a small frame does not overtake a large one", async () => {
  const [session] = recordedSession(), order = []
  session.addEventListener("frame", () => order.push(session.heard))
  session.receive(pack({ parts: {}, heard: 1 }, new Uint8Array(5e6)))
  session.receive(pack({ parts: {}, heard: 2 }))
  while (order.length < 2) await nextEvent(session, "frame")
  assert.deepEqual(order, [1, 2])
})

test("after a break, unheard settings are sent again, and clicks are not", () => {
  const [session, commands] = recordedSession()
  session.settings.add("mu")
  session.send("mu", 0.1)
  session.send("step")
  session.send("mu", 0.2)
  session.show({ parts: {}, heard: 1 })
  session.disconnected("lost")
  session.connected()
  assert.deepEqual(commands.slice(3), [["mu", 0.2, 3]])
})

test("a file is joined from its pieces, without those of a broken connection", async () => {
  const [session] = recordedSession()
  const piece = (text, is_last) => pack({ file: "a.csv", piece: { bytes: [0, 2] }, is_last }, text)
  session.receive(piece("xx", false))
  session.receive(pack({ parts: {}, heard: 0 }))
  await nextEvent(session, "frame")
  session.connected()
  session.receive(piece("ab", false))
  session.receive(piece("cd", true))
  const { detail: file } = await nextEvent(session, "file")
  assert.deepEqual([file.name, await file.text()], ["a.csv", "abcd"])
})
