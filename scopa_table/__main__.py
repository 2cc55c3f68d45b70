from scopa_table.cli import main

main()
