from gr_afterglow.frontends.cli.process import run_as_process

if __name__ == "__main__":
    run_as_process()
