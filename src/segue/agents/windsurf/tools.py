"""What Windsurf's tools do, by their names in transcripts and in the cache."""

from segue.agents.shared.tools import by_tool_name

ACTIONS = by_tool_name(
    {
        "shell": "run_command",
        "read": "view_file read_file list_directory list_dir find find_by_name grep_search",
        "edit": "code_action edit multi_edit write_to_file",
        "plan": "todo_list",
        "other": "list_resources mcp_tool",
    }
)
