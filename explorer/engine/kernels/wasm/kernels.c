// The browser's kernels, in WebAssembly SIMD. `make wasm` builds kernels.wasm from this file.

#include <wasm_simd128.h>

#define EXPORTED __attribute__((visibility("default")))
#define UNROLLED _Pragma("clang loop unroll(full)")

void *malloc(unsigned long size);  // Pyodide's own
void free(void *memory);

typedef float floats __attribute__((vector_size(16), aligned(4)));
typedef int ints __attribute__((vector_size(16), aligned(4)));
typedef struct { char *data; int down, across; } matrix;  // with strides in bytes

static int least(int a, int b) { return a < b ? a : b; }

static matrix below(matrix whole, int row) {
  return (matrix){whole.data + row * whole.down, whole.down, whole.across};
}

// Products.

enum {
  VECTORS = 6,            // a tile's sums. They and their terms must all stay in 16 registers.
  MOST_LISTED = 1 << 18,  // non-zeros at one time
};

// Writes four lines of four numbers, which start `apart` bytes apart, as columns of `out`.
static void transpose_four(const char *lines, int apart, float *out, int row_length) {
  v128_t a = wasm_v128_load(lines), b = wasm_v128_load(lines + apart);
  v128_t c = wasm_v128_load(lines + 2 * apart), d = wasm_v128_load(lines + 3 * apart);
  v128_t ab_low = wasm_i32x4_shuffle(a, b, 0, 4, 1, 5), cd_low = wasm_i32x4_shuffle(c, d, 0, 4, 1, 5);
  v128_t ab_high = wasm_i32x4_shuffle(a, b, 2, 6, 3, 7), cd_high = wasm_i32x4_shuffle(c, d, 2, 6, 3, 7);
  wasm_v128_store(out, wasm_i64x2_shuffle(ab_low, cd_low, 0, 2));
  wasm_v128_store(out + row_length, wasm_i64x2_shuffle(ab_low, cd_low, 1, 3));
  wasm_v128_store(out + 2 * row_length, wasm_i64x2_shuffle(ab_high, cd_high, 0, 2));
  wasm_v128_store(out + 3 * row_length, wasm_i64x2_shuffle(ab_high, cd_high, 1, 3));
}

#define REAL float
#define NAMED(name) name##_float32
#include "product.h"

#define REAL double
#define NAMED(name) name##_float64
#include "product.h"

// Eq. 11. An item's place is the number of items below it, which is counted with no branches.

enum { GROUP = 16 };  // items that are counted for together

// `ranks`, if there are any, decide before `values`. All have room up to a whole GROUP.
static void count_below(const float *values, const int *ranks, int count, int *places) {
  for (int i = 0; i < count; i += GROUP) {
    const floats *own = (const floats *)(values + i);
    ints sums[GROUP / 4] = {0};
    if (ranks) {
      const ints *own_ranks = (const ints *)(ranks + i);
      for (int j = 0; j < count; j++)  // a true comparison is −1
        UNROLLED for (int v = 0; v < GROUP / 4; v++)
          sums[v] -= ranks[j] + (values[j] < own[v]) < own_ranks[v];
    } else {
      for (int j = 0; j < count; j++)
        UNROLLED for (int v = 0; v < GROUP / 4; v++) sums[v] -= values[j] < own[v];
    }
    UNROLLED for (int v = 0; v < GROUP / 4; v++) ((ints *)(places + i))[v] = sums[v];
  }
}

// Ranks `lines` lines of `count` items. Lines are `apart` items apart, and their items `step`.
// With `totals`, the running sums of the targets, `out` gets targets. Without, it gets places.
// `ranks` may be null, or `out` itself. `scratch` has room for 4 × (count + GROUP) words.
EXPORTED void rank(const float *values, const int *ranks, const double *totals, void *out,
                   int *scratch, int lines, int apart, int count, int step) {
  int room = count + GROUP;
  float *line = (float *)scratch;
  int *line_ranks = scratch + room, *places = scratch + 2 * room, *equals = scratch + 3 * room;
  for (int n = 0; n < lines; n++) {
    for (int i = 0, at = n * apart; i < count; i++, at += step) {
      line[i] = values[at];
      line_ranks[i] = ranks ? ranks[at] : 0;
      equals[i] = 0;
    }
    count_below(line, ranks ? line_ranks : 0, count, places);
    for (int i = 0; i < count; i++) equals[places[i]]++;
    for (int i = 0, at = n * apart; i < count; i++, at += step) {
      int first = places[i], stop = least(first + equals[first], count);  // NaN could overrun
      if (totals) ((float *)out)[at] = (totals[stop] - totals[first]) / (stop - first);
      else ((int *)out)[at] = first;
    }
  }
}

// Element-wise work.

// eˣ is 2ⁿeʳ, with a series for eʳ.
static floats sigmoid(floats x, float floor) {
  x = -(floats)wasm_f32x4_pmin(wasm_f32x4_pmax((v128_t)x, wasm_f32x4_splat(floor)),
                               wasm_f32x4_splat(-floor));
  floats shifted = x * 1.44269504f + 12582912.f, n = shifted - 12582912.f;  // 1.5 × 2²³ rounds it
  floats r = x - n * 0.693359375f + n * 2.12194440e-4f;  // ln 2 in two parts, the first exact
  floats series = 1.f / 24 + r * (1.f / 120 + r * (1.f / 720));
  series = 1.f + r * (1.f + r * (0.5f + r * (1.f / 6 + r * series)));
  return 1.f / (1.f + series * (floats)(((ints)shifted + 127) << 23));
}

EXPORTED void activate(float *inputs, const float *bias, float *out, int rows, int columns,
                       float floor) {
  for (int row = 0; row < rows; row++, inputs += columns, out += columns) {
    int i = 0;
    for (; i + 4 <= columns; i += 4)
      *(floats *)(out + i) = sigmoid(*(floats *)(inputs + i) += *(floats *)(bias + i), floor);
    for (; i < columns; i++) out[i] = sigmoid((floats){inputs[i] += bias[i]}, floor)[0];
  }
}

// SplitMix64, with two numbers from each word. `states` first holds the words' halves.
EXPORTED void bernoulli(const float *restrict probabilities, float *restrict states, int count,
                        unsigned key_high, unsigned key_low) {
  unsigned long long key = (unsigned long long)key_high << 32 | key_low;
  unsigned *halves = (unsigned *)states;
  _Pragma("clang loop vectorize(disable)")  // few processors multiply 64-bit lanes
  for (int i = 0; i < count; i += 2) {
    unsigned long long word = key += 0x9E3779B97F4A7C15;
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9;
    word = (word ^ word >> 27) * 0x94D049BB133111EB;
    word ^= word >> 31;
    halves[i] = word;
    if (i + 1 < count) halves[i + 1] = word >> 32;
  }
  for (int i = 0; i < count; i++) states[i] = (int)(halves[i] >> 8) * 0x1p-24f < probabilities[i];
}

// out += weight × the sum of the rows
EXPORTED void add_rows(const float *restrict rows, float *restrict out, int count, int columns,
                       float weight) {
  for (int row = 0; row < count; row++, rows += columns)
    for (int i = 0; i < columns; i++) out[i] += weight * rows[i];
}

EXPORTED void ascend(float *restrict values, float *restrict velocity, const float *restrict change,
                     int count, int decayed, float momentum, float decay) {
  for (int i = 0; i < decayed; i++)
    values[i] += velocity[i] = momentum * velocity[i] + change[i] - decay * values[i];
  for (int i = decayed; i < count; i++) values[i] += velocity[i] = momentum * velocity[i] + change[i];
}

// A dead unit's moments decay into denormal numbers, which are very slow, so they stop at 0.
static float flushed(float value) { return __builtin_fabsf(value) < 1e-30f ? 0 : value; }

EXPORTED void adam(float *restrict values, float *restrict mean, float *restrict square,
                   const float *restrict gradient, int count, float rate, float floor,
                   float mean_rate, float square_rate) {
  for (int i = 0; i < count; i++) {
    mean[i] = flushed(mean[i] + mean_rate * (gradient[i] - mean[i]));
    square[i] = flushed(square[i] + square_rate * (gradient[i] * gradient[i] - square[i]));
    values[i] -= rate * mean[i] / (__builtin_sqrtf(square[i]) + floor);
  }
}
