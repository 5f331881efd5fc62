// The dispatch and the combine of a mixture of experts, on all PEs.
#pragma once

#include "harness.hpp"

/// A layer of a mixture of experts, with the sizes of DeepSeek-V3's decoding.
struct Experts {
  static constexpr int blocks = 16;
  static constexpr int tokens = 128;
  static constexpr int choices = 8;
  static constexpr int pairs = tokens * choices;
  static constexpr size_t token_words = 7168 * 2 / sizeof(float);

  float* inputs;    ///< By token.
  float* received;  ///< By sender, token and choice.
  float* returned;  ///< By token and choice.
  float* outputs;   ///< By token.
  long* counts;     ///< Two for each block.

  __device__ static int pe_of(int sender, int pair, int pe_count) {
    return static_cast<int>((((sender * pairs) + pair + 1) * 2654435761U) >> 16U) % pe_count;
  }
};

/// Waits until this block of every PE has got as far, and its puts have landed.
__device__ static void meet_blocks(long* count, long round, int pe_count) {
  __syncthreads();
  if (static_cast<int>(threadIdx.x) < pe_count) {
    SHMEM(fence)();
    SHMEM(long_atomic_add)(count, 1, static_cast<int>(threadIdx.x));
  }
  if (threadIdx.x == 0) SHMEM(long_wait_until)(count, CONSTANT(CMP_GE), round * pe_count);
  __syncthreads();
}

/// Waves send each token to its experts' PEs, which send it back, and the copies are summed.
__global__ void __launch_bounds__(collective_block)
    dispatch_and_combine(Experts layer, int pe, int pe_count, long first_round, int rounds) {
  constexpr size_t words = Experts::token_words;
  constexpr int own_pairs = Experts::pairs / Experts::blocks;
  const int first = static_cast<int>(blockIdx.x) * own_pairs;
  const int wave = static_cast<int>(threadIdx.x) / warpSize;
  const int waves = static_cast<int>(blockDim.x) / warpSize;
  for (long round = first_round; round < first_round + rounds; ++round) {
    for (int pair = first + wave; pair < first + own_pairs; pair += waves) {
      PUT_BY_WAVE(layer.received + (((pe * Experts::pairs) + pair) * words),
                  layer.inputs + (pair / Experts::choices * words), words * sizeof(float),
                  Experts::pe_of(pe, pair, pe_count));
    }
    meet_blocks(layer.counts + (2 * blockIdx.x), round, pe_count);
    for (int item = 0, taken = 0; item < pe_count * own_pairs; ++item) {
      const int sender = item / own_pairs;
      const int pair = first + (item % own_pairs);
      if (Experts::pe_of(sender, pair, pe_count) != pe || taken++ % waves != wave) continue;
      PUT_BY_WAVE(layer.returned + (pair * words),
                  layer.received + (((sender * Experts::pairs) + pair) * words),
                  words * sizeof(float), sender);
    }
    meet_blocks(layer.counts + (2 * blockIdx.x) + 1, round, pe_count);
    for (size_t at = threadIdx.x; at < own_pairs / Experts::choices * words; at += blockDim.x) {
      const size_t token = (first / Experts::choices) + (at / words);
      float sum = 0;
      for (int choice = 0; choice < Experts::choices; ++choice)
        sum += layer.returned[(((token * Experts::choices) + choice) * words) + (at % words)];
      layer.outputs[(token * words) + (at % words)] = sum;
    }
  }
}

/// In microseconds.
static void expert_time() {
  constexpr int layer_rounds = 8;
  const auto floats = [](size_t tokens) {
    return static_cast<float*>(SHMEM(calloc)(tokens * Experts::token_words, sizeof(float)));
  };
  const Experts layer{floats(Experts::tokens), floats(size_t{Experts::pairs} * pes),
                      floats(Experts::pairs), floats(Experts::tokens),
                      static_cast<long*>(SHMEM(calloc)(2 * size_t{Experts::blocks}, sizeof(long)))};
  REQUIRE(layer.inputs && layer.received && layer.returned && layer.outputs && layer.counts);
  std::vector<float> tokens(Experts::tokens * Experts::token_words);
  const size_t bytes = tokens.size() * sizeof(float);
  for (size_t i = 0; i < tokens.size(); ++i) tokens[i] = static_cast<float>(me + (i % 1009));
  REQUIRE(hipMemcpy(layer.inputs, tokens.data(), bytes, hipMemcpyHostToDevice) == hipSuccess);
  REQUIRE(hipDeviceSynchronize() == hipSuccess);
  long done = 0;
  const double seconds = median_seconds([&] {
    dispatch_and_combine<<<Experts::blocks, collective_block>>>(layer, me, pes, done + 1,
                                                                layer_rounds);
    done += layer_rounds;
  });
  report("experts", seconds * 1e6 / layer_rounds);
  for (float& value : tokens) value *= Experts::choices;
  REQUIRE(download<float>(layer.outputs, bytes) == tokens);
  for (float* buffer : {layer.inputs, layer.received, layer.returned, layer.outputs})
    SHMEM(free)(buffer);
  SHMEM(free)(layer.counts);
}
