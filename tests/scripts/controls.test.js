import assert from "node:assert/strict"
import { test } from "node:test"
import { Control } from "#page/controls.js"
import { recordedSession } from "./stand-ins.js"

function control(model, tag) {
  const [session, commands] = recordedSession()
  const made = new Control(session, model, { part: "it", ...tag })
  function frame(part, heard) {
    session.show({ parts: { it: part }, heard })
    made.follow()
    made.changed() // Bokeh reports a frame's change as it does a user's
  }
  function use(properties) {
    Object.assign(model, properties)
    made.changed()
  }
  return { commands, frame, use }
}

test("a slider sends its scale's value, and does not echo a frame's", () => {
  const model = { value: 0 }
  const { commands, frame, use } = control(model, { kind: "slider", scale: "log" })
  use({ value: -1.3 })
  frame({ value: 0.01 }, 1)
  assert.deepEqual([commands, model.value], [[["it", 0.05, 1]], -2])
})

test("a frame from before a command does not undo it, but one that refused it does", () => {
  const model = { value: 1 }, unchanged = { value: 1 }
  const { frame, use } = control(model, { kind: "value" })
  frame(unchanged, 0)
  use({ value: 99 })
  frame(unchanged, 0)
  assert.equal(model.value, 99)
  frame(unchanged, 1)
  assert.equal(model.value, 1)
})

test("a toggle takes new options from a frame", () => {
  const model = { active: 0 }
  const { commands, frame, use } = control(model, { kind: "toggle", values: ["a"] })
  frame({ options: ["b", "c"], value: "c" }, 0)
  assert.deepEqual(model, { active: 1, labels: ["b", "c"] })
  use({ active: 0 })
  assert.deepEqual(commands, [["it", "b", 1]])
})

test("check boxes send the words that are ticked", () => {
  const { commands, use } = control({ active: [] }, { kind: "boxes", values: ["a", "b", "c"] })
  use({ active: [0, 2] })
  assert.deepEqual(commands, [["it", ["a", "c"], 1]])
})
