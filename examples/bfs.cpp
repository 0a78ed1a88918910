// usage: bfs [VERTICES]
// Breadth-first search of a skewed graph and of a grid, each from a single launch.
#include "example.hpp"
#include "graphs.hpp"

namespace {

constexpr const char* kSource =
#include "embedded/bfs.cl.inc"
    ;

bool search(const cl::Program& program, const char* name, const example::Graph& graph) {
  using example::upload;
  const cl::Buffer depths = upload(graph.depthsAtStart());
  const cl::Buffer order = upload(std::vector<cl_uint>(graph.vertices()));
  const cl::Buffer reached = upload(std::vector<cl_uint>{1});
  const double milliseconds = example::launchParent(program, "search", upload(graph.firstEdges), upload(graph.targets),
                                                    depths, order, reached, 0U, 1U);
  const bool right = example::download(depths) == graph.depthsAtEnd();
  std::printf("%-18s reached %u of %u vertices %10.2f ms  %s\n", name, example::download(reached)[0], graph.vertices(),
              milliseconds, right ? "right" : "WRONG");
  return right;
}

bool searchBoth(const std::vector<std::string>& arguments) {
  const cl_uint vertices = arguments.empty() ? 1 << 18 : example::parseCount(arguments[0], 4, 1 << 27);
  const cl::Program program = example::buildWithDeviceQueue(kSource);
  const example::Graph skewed = example::skewedGraph(vertices);
  return search(program, "skewed (first run)", skewed) && search(program, "skewed", skewed) &&
         search(program, "grid", example::gridGraph(vertices));
}

}  // namespace

int main(int argc, char** argv) { return example::exitStatusOf(searchBoth, argc, argv); }
