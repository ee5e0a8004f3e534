"""What is left of `torch.cuda` after `port`'s edits goes to the stand-in."""

import ast

from xpuify.run.redirect.syntax import STAND_IN, File, Pass

_MIRROR = "xpuify.run.standin.cuda"
_LIBDEVICE = "triton.language.extra.cuda.libdevice"  # Without `cuda`, it is that of whichever back end compiles.
_ANSWERS = {
    "torch.backends.cuda.is_built": "is_built",
    "torch.backends.cudnn.is_available": "has_cudnn",
    "torch.backends.cudnn.version": "cudnn_version",
}


def redirect(file: File) -> None:
    _CudaNames(file).visit(file.tree)


class _CudaNames(Pass):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.file.stand_in("torch", node) if node.id == "__xpuify_torch__" else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        file, name = self.file, self.file.resolve(node)
        if not isinstance(node.ctx, ast.Load):
            return self.generic_visit(node)
        if (name.startswith("torch.") or node.attr == "is_cuda") and file.is_kept(node):
            return node
        if name == "torch.cuda":
            return self._noted("cuda-api", name, node, file.stand_in("cuda", node))
        if name == "torch.version.cuda":
            return self._noted("cuda-version", name, node, file.call("answers.cuda_version", at=node))
        if name in _ANSWERS:
            return self._noted("backend-flag", name, node, file.stand_in(f"answers.{_ANSWERS[name]}", node))
        self.generic_visit(node)
        if node.attr == "is_cuda":
            return self._noted("is-cuda", ".is_cuda", node, file.call("is_cuda", node.value, at=node))
        match node.value:
            case ast.Attribute(value=owner, attr="cuda") if not file.resolve(owner).startswith(("torch", STAND_IN)):
                # It may be torch all the same, as in `self.torch.cuda` or after a lazy import.
                node.value = file.call("attribute", owner, ast.copy_location(ast.Constant("cuda"), node), at=node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "getattr" and len(node.args) > 1:
            owner, name = node.args[:2]
            if self.file.resolve(owner) == "torch" or (isinstance(name, ast.Constant) and name.value == "is_cuda"):
                node.func = self.file.stand_in("attribute", node.func)
        return node

    def visit_Import(self, node: ast.Import) -> ast.stmt:
        for alias in node.names:
            if alias.asname and _is_cuda(alias.name) and not self._has_kept_use(alias.asname):
                self.file.redirected.append(("cuda-import", alias.name, node.lineno))
                alias.name = alias.name.replace("torch.cuda", _MIRROR, 1)
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        """Rebinding the import serves other modules too, which take the name from this one."""
        module = node.module or ""
        if all(f"{module}.{alias.name}.".startswith(f"{_LIBDEVICE}.") for alias in node.names):
            self.file.redirected.append(("triton-nvidia-only", _LIBDEVICE, node.lineno))
            node.module = module.replace(".cuda", "")
        ours = [alias for alias in node.names if not node.level and _is_cuda(f"{module}.{alias.name}")]
        ours = [alias for alias in ours if not self._has_kept_use(alias.asname or alias.name)]
        if not ours:
            return [node]
        self.file.redirected += [("cuda-import", f"{module}.{alias.name}", node.lineno) for alias in ours]
        mirror = module.replace("torch", _MIRROR.removesuffix(".cuda"), 1)
        node.names = [alias for alias in node.names if alias not in ours]
        return [*([node] if node.names else []), ast.copy_location(ast.ImportFrom(mirror, ours, 0), node)]

    def _has_kept_use(self, name: str) -> bool:
        uses = (each for each in ast.walk(self.file.tree) if isinstance(each, ast.Attribute | ast.Name))
        return any(self.file.is_kept(each) and ast.unparse(each).partition(".")[0] == name for each in uses)

    def _noted(self, rule: str, subject: str, old: ast.expr, new: ast.expr) -> ast.expr:
        self.file.redirected.append((rule, subject, old.lineno))
        return new


def _is_cuda(module: str) -> bool:
    return f"{module}.".startswith("torch.cuda.")
