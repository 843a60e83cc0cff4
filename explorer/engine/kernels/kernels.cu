// The CUDA forms of the methods of `Kernels`. Every array is contiguous.

typedef unsigned long long u64;

#define MAX_ROW 4096
#define EACH(i, n) \
    for (long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x; i < (n); \
         i += (long long)gridDim.x * blockDim.x)

__device__ float uniform_at(u64 key, long long i) {
    u64 word = key + (u64)(i / 2 + 1) * 0x9E3779B97F4A7C15ULL;
    word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9ULL;
    word = (word ^ (word >> 27)) * 0x94D049BB133111EBULL;
    word ^= word >> 31;
    unsigned half = (unsigned)(i % 2 ? word >> 32 : word);
    return (half >> 8) * (1.0f / 16777216.0f);
}

extern "C" __global__ void activate(
    long long n, float* inputs, const float* bias, long long width, float lowest, float* result
) {
    EACH(i, n) {
        float x = inputs[i] + bias[i % width];
        inputs[i] = x;
        result[i] = 1.0f / (1.0f + expf(x < lowest ? -lowest : -x));
    }
}

extern "C" __global__ void uniform(long long n, u64 key, float* result) {
    EACH(i, n) result[i] = uniform_at(key, i);
}

extern "C" __global__ void bernoulli(long long n, const float* p, u64 key, float* result) {
    EACH(i, n) result[i] = uniform_at(key, i) < p[i] ? 1.0f : 0.0f;
}

extern "C" __global__ void add_difference(
    long long n, const float* base, float weight, const float* plus, const float* minus,
    float* result
) {
    EACH(i, n) result[i] = base[i] + weight * (plus[i] - minus[i]);
}

extern "C" __global__ void stack(
    long long n, long long split, const float* top, float top_weight, const float* bottom,
    float bottom_weight, float* result
) {
    EACH(i, n) result[i] = i < split ? top_weight * top[i] : bottom_weight * bottom[i - split];
}

__device__ float column_mean(const float* column, long long rows, long long width) {
    float total = 0.0f;
#pragma unroll 16
    for (long long row = 0; row < rows; row++) total += column[row * width];
    return total / rows;
}

extern "C" __global__ void contrast_means(
    long long n, const float* positive, long long positives, const float* negative,
    long long negatives, float rate, float* out
) {
    EACH(i, n) {
        out[i] = rate * (column_mean(positive + i, positives, n)
                         - column_mean(negative + i, negatives, n));
    }
}

extern "C" __global__ void ascend(
    long long n, float* values, float* velocity, const float* change, float momentum, float decay,
    long long decayed
) {
    EACH(i, n) {
        float moved = momentum * velocity[i] + change[i] - (i < decayed ? decay * values[i] : 0.0f);
        velocity[i] = moved;
        values[i] += moved;
    }
}

// An integer in the order of (first-pass rank, value). Adding 0 turns -0 into +0.
__device__ u64 sort_key(const float* values, const int* ranks, bool use_ranks, long long at) {
    unsigned bits = __float_as_uint(values[at] + 0.0f);
    bits = bits >> 31 ? ~bits : bits | 0x80000000u;
    return (use_ranks ? (u64)ranks[at] << 32 : 0ULL) | bits;
}

__device__ int count_below(const u64* sorted, int count, u64 key) {
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key) low = middle + 1; else high = middle;
    }
    return low;
}

// One block sorts one row in shared memory (a bitonic sort). Each item then looks up the span
// that it and its equals take, so no indices are sorted and ties need no special case.
// A first pass writes `ranks`; the last pass writes `targets`.
extern "C" __global__ void rank_rows(
    const float* values, int count, long long row_stride, long long item_stride, int* ranks,
    int use_ranks, int last_pass, const double* totals, float* targets
) {
    __shared__ u64 keys[MAX_ROW];
    long long row = blockIdx.x * row_stride;
    int padded = 1;
    while (padded < count) padded *= 2;

    for (int i = threadIdx.x; i < padded; i += blockDim.x)
        keys[i] = i < count ? sort_key(values, ranks, use_ranks, row + i * item_stride) : ~0ULL;
    __syncthreads();

    for (int run = 2; run <= padded; run *= 2) {
        for (int gap = run / 2; gap > 0; gap /= 2) {
            for (int pair = threadIdx.x; pair < padded / 2; pair += blockDim.x) {
                int left = 2 * pair - (pair & (gap - 1));
                u64 a = keys[left], b = keys[left + gap];
                if ((a > b) == ((left & run) == 0)) {
                    keys[left] = b;
                    keys[left + gap] = a;
                }
            }
            __syncthreads();
        }
    }

    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        long long at = row + i * item_stride;
        u64 key = sort_key(values, ranks, use_ranks, at);
        int first = count_below(keys, count, key);
        if (last_pass) {
            int stop = count_below(keys, count, key + 1);
            targets[at] = (float)((totals[stop] - totals[first]) / (stop - first));
        } else {
            ranks[at] = first;
        }
    }
}
