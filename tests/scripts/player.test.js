import assert from "node:assert/strict"
import { test } from "node:test"
import { Session } from "#page/session.js"
import Player, { FRAME_TIME } from "#transports/player.js"
import { pack } from "./stand-ins.js"

async function opened() {
  const frames = [0, 10, 100].map((value) => ({ seek: { value } }))
  const session = new Session(new Player(pack({ frames, always: {} }).toString("base64")))
  await session.transport.open(session)
  return [session, () => [session.parts.seek.value, session.parts.play.label]]
}

test("it opens at the end, and plays from the start to the end", async ({ mock }) => {
  const [session, shown] = await opened()
  mock.timers.enable({ apis: ["setInterval"] })
  assert.deepEqual([shown(), session.isConnected], [[100, "Play"], true])
  session.send("play")
  assert.deepEqual(shown(), [0, "Pause"])
  mock.timers.tick(FRAME_TIME)
  assert.deepEqual(shown(), [10, "Pause"])
  mock.timers.tick(FRAME_TIME)
  assert.deepEqual(shown(), [100, "Play"])
})

test("seeking pauses at the nearest frame, and skipping stops at the ends", async () => {
  const [session, shown] = await opened()
  session.send("play")
  session.send("seek", 40)
  assert.deepEqual([shown(), session.heard], [[10, "Play"], 2])
  session.transport.skip(-1)
  session.transport.skip(-1)
  assert.deepEqual(shown(), [0, "Play"])
})
