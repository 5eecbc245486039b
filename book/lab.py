"""Start JupyterLab with the project's kernel. The arguments are those of `jupyter lab`."""

from jupyterlab.labapp import main

from manymodels.classroom.kernel import use_own_kernel

if __name__ == "__main__":
    use_own_kernel()
    main()
