from surface_covers.main import main

main()
