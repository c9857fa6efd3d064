from graphlib import TopologicalSorter

import grimp


def test_no_module_imports_itself_by_way_of_others_however_lazily():
    graph = grimp.build_graph("histree", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # raises with the circle, if there is one
    assert order.index("histree.run.session") < order.index("histree")
