# Declares wavelift::static and wavelift::shared. Only Windows has an import library.
function(wavelift_import headers static shared import system_libraries)
    add_library(wavelift::static STATIC IMPORTED ${ARGN})
    add_library(wavelift::shared SHARED IMPORTED ${ARGN})
    set_target_properties(wavelift::static wavelift::shared PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${headers}")
    set_target_properties(wavelift::static PROPERTIES
        IMPORTED_LOCATION "${static}" INTERFACE_LINK_LIBRARIES "${system_libraries}")
    set_target_properties(wavelift::shared PROPERTIES IMPORTED_LOCATION "${shared}")
    if(WIN32)
        set_target_properties(wavelift::shared PROPERTIES IMPORTED_IMPLIB "${import}")
    endif()
endfunction()
