"""A kind of contract for import-linter, whose own can only list what is forbidden."""

import sys

from importlinter import Contract, ContractCheck, fields, output


class OnlyLibraries(Contract):
    """All that `packages` import, however indirectly, is ours, standard or in `libraries`."""

    packages = fields.ListField(subfield=fields.StringField())
    libraries = fields.ListField(subfield=fields.StringField())

    def check(self, graph, verbose):
        allowed = {"explorer", *self.libraries, *sys.stdlib_module_names}
        chains = [
            graph.find_shortest_chain(package, module, as_packages=True)
            for package in self.packages
            for module in graph.find_upstream_modules(package, as_package=True)
            if module.partition(".")[0] not in allowed
        ]
        return ContractCheck(kept=not chains, metadata={"chains": chains})

    def render_broken_contract(self, check):
        for chain in check.metadata["chains"]:
            output.print_error(" -> ".join(chain))
