// Undirected graphs for the breadth-first search, and the search from vertex 0 on the host.
#pragma once

#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

namespace example {

constexpr std::uint32_t kUnseen = 0xffffffff;

struct Graph {
  using Edges = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

  // Vertex v's neighbours are targets[firstEdges[v]] up to targets[firstEdges[v + 1]].
  std::vector<std::uint32_t> firstEdges;
  std::vector<std::uint32_t> targets;

  Graph(std::uint32_t vertices, const Edges& edges) : firstEdges(vertices + 1), targets(2 * edges.size()) {
    for (const auto& [a, b] : edges) ++firstEdges[a], ++firstEdges[b];
    std::partial_sum(firstEdges.begin(), firstEdges.end(), firstEdges.begin());
    for (const auto& [a, b] : edges) targets[--firstEdges[a]] = b, targets[--firstEdges[b]] = a;
  }

  [[nodiscard]] std::uint32_t vertices() const { return firstEdges.size() - 1; }

  [[nodiscard]] std::vector<std::uint32_t> depthsAtStart() const {
    std::vector<std::uint32_t> depths(vertices(), kUnseen);
    depths[0] = 0;
    return depths;
  }

  [[nodiscard]] std::vector<std::uint32_t> depthsAtEnd() const {
    std::vector<std::uint32_t> depths = depthsAtStart(), order{0};
    for (std::size_t next = 0; next < order.size(); ++next) {
      const std::uint32_t vertex = order[next];
      for (std::uint32_t edge = firstEdges[vertex]; edge < firstEdges[vertex + 1]; ++edge) {
        if (depths[targets[edge]] != kUnseen) continue;
        depths[targets[edge]] = depths[vertex] + 1;
        order.push_back(targets[edge]);
      }
    }
    return depths;
  }
};

// Few levels. Degrees average 16 and follow a power law: a few vertices have a large share of the edges.
inline Graph skewedGraph(std::uint32_t vertices) {
  std::mt19937 random(1);
  const auto endpoint = [&] {
    const double uniform = random() * 0x1p-32;
    return static_cast<std::uint32_t>(uniform * uniform * uniform * vertices);
  };
  Graph::Edges edges(std::size_t{8} * vertices);
  for (auto& edge : edges) edge = {endpoint(), endpoint()};
  return {vertices, edges};
}

// Many levels, each of them small: the largest square grid with no more than this many vertices.
inline Graph gridGraph(std::uint32_t vertices) {
  const auto side = static_cast<std::uint32_t>(std::sqrt(vertices));
  Graph::Edges edges;
  for (std::uint32_t vertex = 0; vertex < side * side; ++vertex) {
    if (vertex % side != 0) edges.emplace_back(vertex - 1, vertex);
    if (vertex >= side) edges.emplace_back(vertex - side, vertex);
  }
  return {side * side, edges};
}

}  // namespace example
